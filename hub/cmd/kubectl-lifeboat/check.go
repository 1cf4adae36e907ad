package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/hub/internal/cli/printer"
	"github.com/lifeboat-dr/lifeboat/hub/internal/fleet"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
)

// checked is one thing that a bucket or a policy needs.
type checked struct {
	Name    string `json:"name"`
	Check   string `json:"check"`
	OK      bool   `json:"ok"`
	Message string `json:"message,omitempty"`
}

func newCheck(object client.Object, what string, condition conditions.Condition) checked {
	return checked{object.GetName(), what, condition.IsTrue(), cmp.Or(condition.Message, "the hub manager has not said yet: check that it runs")}
}

// checkCommand prints what is checked of one object of a kind, or of all.
func (k kind[T]) checkCommand(p plugin, short string, checksOf func(context.Context, *session, T) ([]checked, error)) *cobra.Command {
	var output format
	command := &cobra.Command{
		Use: "check [NAME]", Short: short, Long: "It exits with 1 if a check fails.", Args: atMostOne, ValidArgsFunction: k.complete(p),
		RunE: p.run(func(ctx context.Context, s *session, args []string) error {
			objects, err := k.find(ctx, s, listing{output: formatJSON, everywhere: len(args) == 0}, args)
			if err != nil {
				return err
			} else if len(objects) == 0 {
				return fail(exitNotFound, "there is no %s yet: see kubectl lifeboat %[1]s add --help", k.noun)
			}
			var all []checked
			for _, object := range objects {
				checks, err := checksOf(ctx, s, object)
				if all = append(all, checks...); err != nil {
					return err
				}
			}
			return printChecks(s, output, k.noun, all)
		}),
	}
	output.bind(command)
	return command
}

func printChecks(s *session, output format, noun string, all []checked) (err error) {
	if output.structured() {
		err = output.print(s.out, items[checked]{Items: all})
	} else {
		rows := [][]string{{strings.ToUpper(noun), "CHECK", "RESULT", "MESSAGE"}}
		for _, c := range all {
			rows = append(rows, []string{c.Name, c.Check, map[bool]string{true: "ok", false: "FAILED"}[c.OK], c.Message})
		}
		err = printer.Table(s.out, "", rows)
	}
	if at := slices.IndexFunc(all, func(c checked) bool { return !c.OK }); err == nil && at >= 0 {
		return fail(exitFailed, "%s %s: %s", noun, all[at].Name, all[at].Message)
	}
	return err
}

// checkBucket leaves out the keeper's chores until they have first run, which may take a day.
func checkBucket(_ context.Context, _ *session, bucket *lifeboatv1.BackupBucket) ([]checked, error) {
	checks := []checked{newCheck(bucket, lifeboatv1.ConditionReady, current(bucket, bucket.Status.Conditions, lifeboatv1.ConditionReady))}
	for _, condition := range bucket.Status.Conditions {
		if condition.Type != lifeboatv1.ConditionReady && condition.Status != metav1.ConditionUnknown {
			checks = append(checks, newCheck(bucket, condition.Type, conditions.Of(bucket.Status.Conditions, condition.Type)))
		}
	}
	return checks, nil
}

// checkPolicy asks more than the condition Validated does, which holds during an outage so that failovers work.
func checkPolicy(ctx context.Context, s *session, policy *dr.DRPolicy) ([]checked, error) {
	checks := []checked{newCheck(policy, dr.ConditionValidated, current(policy, policy.Status.Conditions, dr.ConditionValidated))}
	for _, member := range policy.Status.Clusters {
		cluster, bucket := clusters.newObject(), buckets.newObject()
		if err := cmp.Or(client.IgnoreNotFound(s.hub.Get(ctx, client.ObjectKey{Name: member.Name}, cluster)),
			client.IgnoreNotFound(s.hub.Get(ctx, client.ObjectKey{Name: member.S3ProfileName}, bucket))); err != nil {
			return nil, err
		}
		checks = append(checks,
			newCheck(policy, "link to "+member.Name, fleet.Link(cluster)),
			newCheck(policy, "agent on "+member.Name, conditions.Of(cluster.Status.Conditions, lifeboatv1.ConditionAgentReady)),
			newCheck(policy, fmt.Sprintf("bucket %s of %s", member.S3ProfileName, member.Name), current(bucket, bucket.Status.Conditions, lifeboatv1.ConditionReady)))
	}
	return checks, nil
}
