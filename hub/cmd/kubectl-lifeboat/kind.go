package main

import (
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/validation"
	clusterv1 "open-cluster-management.io/api/cluster/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/hub/internal/cli/printer"
	"github.com/lifeboat-dr/lifeboat/hub/internal/fleet"
)

// kind finds the objects of one kind by name.
type kind[T client.Object] struct {
	noun        string
	list        client.ObjectList
	clusterWide bool
}

var (
	applications = kind[*dr.DRPlacementControl]{noun: "application", list: &dr.DRPlacementControlList{}}
	backups      = kind[*lifeboatv1.Backup]{noun: "backup", list: &lifeboatv1.BackupList{}}
	restores     = kind[*lifeboatv1.Restore]{noun: "restore", list: &lifeboatv1.RestoreList{}}
	schedules    = kind[*lifeboatv1.BackupSchedule]{noun: "schedule", list: &lifeboatv1.BackupScheduleList{}}
	drills       = kind[*lifeboatv1.DRDrill]{noun: "drill", list: &lifeboatv1.DRDrillList{}}
	plans        = kind[*lifeboatv1.DRPlan]{noun: "plan", list: &lifeboatv1.DRPlanList{}}
	policies     = kind[*dr.DRPolicy]{noun: "policy", list: &dr.DRPolicyList{}, clusterWide: true}
	buckets      = kind[*lifeboatv1.BackupBucket]{noun: "bucket", list: &lifeboatv1.BackupBucketList{}, clusterWide: true}
	clusters     = kind[*clusterv1.ManagedCluster]{noun: "cluster", list: &clusterv1.ManagedClusterList{}, clusterWide: true}
)

func (k kind[T]) newList() client.ObjectList {
	list, _ := k.list.DeepCopyObject().(client.ObjectList)
	return list
}

func (k kind[T]) newObject() T {
	object, _ := reflect.TypeAssert[T](reflect.New(reflect.TypeFor[T]().Elem()))
	return object
}

func (k kind[T]) home(s *session) string {
	if k.clusterWide {
		return ""
	}
	return s.namespace
}

// all lists a namespace, or with an empty one the whole hub.
func (k kind[T]) all(ctx context.Context, s *session, namespace string) ([]T, error) {
	return fleet.List[T](ctx, s.hub, k.list, client.InNamespace(namespace))
}

func (k kind[T]) names(ctx context.Context, s *session) ([]string, error) {
	return fleet.Names(ctx, s.hub, k.list, client.InNamespace(k.home(s)))
}

// get never acts on a guess: for a name that does not exist, it only says which was probably meant.
func (k kind[T]) get(ctx context.Context, s *session, name string) (T, error) {
	object := k.newObject()
	if len(validation.IsDNS1123Subdomain(name)) == 0 {
		if err := s.hub.Get(ctx, client.ObjectKey{Namespace: k.home(s), Name: name}, object); !apierrors.IsNotFound(err) {
			return object, err
		}
	}
	if k.clusterWide {
		return object, fail(exitNotFound, "there is no %s %q%s", k.noun, name, k.hint(ctx, s, name))
	}
	return object, fail(exitNotFound, "namespace %s has no %s %q%s", s.namespace, k.noun, name, k.hint(ctx, s, name))
}

// hint prefers the same name elsewhere to a similar one here. It does without the lists that the user may not read.
func (k kind[T]) hint(ctx context.Context, s *session, name string) string {
	here, _ := k.names(ctx, s)
	everywhere, _ := k.all(ctx, s, "")
	homes := map[string]string{}
	for _, object := range slices.Backward(everywhere) {
		homes[object.GetName()] = object.GetNamespace()
	}
	nearest := printer.Nearest(name, slices.Collect(maps.Keys(homes)))
	if nearest != "" && (nearest == name || printer.Nearest(name, here) == "") {
		return fmt.Sprintf(": did you mean %s -n %s?", nearest, homes[nearest])
	}
	return printer.Hint(name, here)
}

// check catches a typo in a reference. For a user who may not look, the hub will.
func (k kind[T]) check(ctx context.Context, s *session, name string) error {
	if name == "" {
		return nil
	}
	if _, err := k.get(ctx, s, name); !apierrors.IsForbidden(err) {
		return err
	}
	return nil
}

// choose returns the name that a flag gives, or else the only one that is not unfit.
func (k kind[T]) choose(ctx context.Context, s *session, name, flagName string, unfit ...func(T) bool) (string, error) {
	if name != "" {
		return name, k.check(ctx, s, name)
	}
	all, err := k.all(ctx, s, k.home(s))
	var names []string
	for _, object := range all {
		if !slices.ContainsFunc(unfit, func(is func(T) bool) bool { return is(object) }) {
			names = append(names, object.GetName())
		}
	}
	switch {
	case err != nil && !apierrors.IsForbidden(err):
		return "", err
	case len(names) == 1:
		return names[0], nil
	}
	return "", fail(exitUsage, "name a %s with --%s%s", k.noun, flagName, printer.Choices(names))
}

// complete offers the names of this kind.
func (k kind[T]) complete(p plugin) cobra.CompletionFunc {
	return func(cmd *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
		s, err := p.open(cmd)
		if err != nil {
			return nil, cobra.ShellCompDirectiveError
		}
		names, _ := k.names(cmd.Context(), s)
		return slices.DeleteFunc(names, func(name string) bool { return !strings.HasPrefix(name, typed) }), cobra.ShellCompDirectiveNoFileComp
	}
}

// bind declares a flag that names one of this kind.
func (k kind[T]) bind(p plugin, command *cobra.Command, name *string, flagName, usage string) {
	command.Flags().StringVar(name, flagName, "", usage)
	cobra.CheckErr(command.RegisterFlagCompletionFunc(flagName, k.complete(p)))
}

// verb makes a command whose one argument names an object of this kind.
func (k kind[T]) verb(p plugin, use, short string, do func(context.Context, *session, T) error) *cobra.Command {
	return &cobra.Command{
		Use: use, Short: short, Args: takes(1),
		ValidArgsFunction: func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
			if len(args) > 0 {
				return nil, cobra.ShellCompDirectiveNoFileComp
			}
			return k.complete(p)(cmd, args, typed)
		},
		RunE: p.run(func(ctx context.Context, s *session, args []string) error {
			object, err := k.get(ctx, s, args[0])
			if err != nil {
				return err
			}
			return do(ctx, s, object)
		}),
	}
}
