package hubrestore

import (
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/duration"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/deploy"
	"github.com/lifeboat-dr/lifeboat/hub/internal/cli/join"
	"github.com/lifeboat-dr/lifeboat/hub/internal/cli/printer"
	"github.com/lifeboat-dr/lifeboat/hub/internal/fleet/secrets"
)

// Restore is one run, with an administrator's access to the new hub and to the survivor.
type Restore struct {
	Hub                 client.Client
	HubConfig, Survivor *rest.Config
	HubNamespace        string
	// Save names the one to restore. Without it, that is the newest.
	Save string
	// Server is the survivor's URL as the hub reaches it, if that is not the one in Survivor.
	Server string
	// Progress gets a line a step.
	Progress io.Writer
}

// Prepared is a Restore that has read all that it needs, and has changed nothing on the hub.
type Prepared struct {
	Restore
	survivor holdings
	source   *source
	plan     *plan
	// otherSaves and notes are for the person who decides.
	otherSaves, notes []string
}

// Prepare finds the save, and checks that it can be restored. Its error may be a Refusal.
func (r Restore) Prepare(ctx context.Context) (*Prepared, error) {
	hub, err := readTarget(ctx, r.Hub, r.HubNamespace)
	if err != nil {
		return nil, err
	}
	identity, err := r.keyring().Identity(ctx)
	if err != nil {
		return nil, err
	}
	survivor, err := openSurvivor(ctx, r.Survivor)
	if err != nil {
		return nil, err
	}
	printer.Line(r.Progress, "Reading the hub's saves through cluster %s, and checking that the old hub is gone", survivor.Name)
	p := &Prepared{Restore: r, survivor: survivor.holdings}
	steps, ctx := errgroup.WithContext(ctx)
	steps.Go(func() error { return r.checkOldHub(ctx, survivor) })
	steps.Go(func() error {
		found, err := survivor.finder(ctx)
		if err != nil {
			return err
		}
		if p.source, err = found.choose(ctx, r.Save, identity.ID); err != nil {
			return err
		}
		p.notes, p.otherSaves = found.notes, slices.DeleteFunc(found.names(), func(name string) bool { return name == p.source.Name })
		if p.plan, err = makePlan(p.source, survivor.holdings, hub); err != nil || !p.plan.direct {
			return err
		}
		if err := p.member().Check(ctx, p.joinOptions()); err != nil {
			return refuse("cluster %s could not be linked: %s", survivor.Name, strings.ReplaceAll(err.Error(), "--server", "--cluster-server"))
		}
		return nil
	})
	return p, steps.Wait()
}

func (r Restore) keyring() *secrets.Keyring { return secrets.Uncached(r.Hub, r.HubNamespace) }

// checkOldHub refuses a cluster that still takes orders from another hub. Two hubs would each move its applications.
func (r Restore) checkOldHub(ctx context.Context, survivor *Survivor) error {
	answering, err := survivor.answeringHub(ctx)
	if err != nil || answering == "" {
		return err
	}
	identity, err := r.keyring().Identity(ctx)
	if err == nil && identity.ID != answering {
		return refuse("the old hub is alive, and still gives cluster %s its orders. If it is to be replaced, stop it for good, "+
			"as with kubectl -n %s scale deployment lifeboat-hub --replicas 0 there, and run this again", survivor.Name, deploy.Namespace)
	}
	return err
}

func (p *Prepared) member() join.Member {
	return join.Member{Name: p.survivor.Name, Hub: p.HubConfig, Spoke: p.Survivor, Progress: p.Progress}
}

func (p *Prepared) joinOptions() join.Options {
	return join.Options{KeepAgent: true, Server: p.Server, Wait: true}
}

// Describe says which save was chosen, and lists what Run would create.
func (p *Prepared) Describe(out io.Writer, now time.Time) error {
	for _, note := range p.notes {
		printer.Line(out, "note: %s", note)
	}
	printer.Line(out, "Save %s in bucket %s is %s old.", p.source.Name, p.source.bucket, duration.HumanDuration(max(now.Sub(p.source.time()), 0)))
	var rows [][]string
	add := func(kind string, names ...string) {
		for _, name := range names {
			rows = append(rows, []string{kind, name})
		}
	}
	add("Namespace", p.plan.namespaces...)
	for _, key := range slices.SortedFunc(maps.Keys(p.plan.secrets), func(a, b client.ObjectKey) int { return strings.Compare(a.String(), b.String()) }) {
		add("Secret", key.String())
	}
	add("admin namespace", p.plan.admins...)
	for _, object := range p.plan.objects {
		add(object.Kind, strings.TrimPrefix(object.Reference(), object.Kind+" "))
	}
	if len(rows) > 0 {
		printer.Line(out, "To be created:")
	}
	err := printer.Table(out, "  ", rows)
	if p.plan.existing > 0 {
		printer.Line(out, "The hub has %d of the saved objects already, and they stay as they are.", p.plan.existing)
	}
	if p.plan.direct {
		printer.Line(out, "Cluster %s is then linked to this hub, which revokes its earlier tokens. No application moves.", p.survivor.Name)
	}
	return err
}

// DescribeAlternatives adds what a dry run can tell besides.
func (p *Prepared) DescribeAlternatives(out io.Writer) {
	for _, text := range p.plan.missing {
		printer.Line(out, "note: %s", text)
	}
	if len(p.otherSaves) > 0 {
		printer.Line(out, "Other saves, for --save: %s", strings.Join(p.otherSaves, " "))
	}
}

// Run creates the objects, links the survivor, and waits for the hub to learn where the survivor's applications run.
func (p *Prepared) Run(ctx context.Context) (*Outcome, error) {
	printer.Line(p.Progress, "Creating %d objects", len(p.plan.objects))
	if err := p.plan.apply(ctx, p.Hub, p.HubNamespace); err != nil {
		return nil, err
	}
	if err := p.markRestored(ctx); err != nil {
		return nil, err
	}
	if p.plan.direct {
		if err := p.member().Join(ctx, p.joinOptions()); err != nil {
			return nil, fmt.Errorf("link cluster %s: %s", p.survivor.Name, strings.ReplaceAll(err.Error(), "join again with --server", "add --cluster-server"))
		}
	}
	printer.Line(p.Progress, "Waiting for the hub to learn where the applications run")
	return p.awaitOutcome(ctx)
}

// markRestored lets this hub's saves take the place of the lost hub's in a later restore.
func (p *Prepared) markRestored(ctx context.Context) error {
	identity, err := p.keyring().EnsureIdentity(ctx, p.Hub)
	if err != nil || identity.ID == p.source.Hub || len(p.plan.refused) > 0 {
		return err
	}
	patch := fmt.Appendf(nil, `{"metadata":{"annotations":{%q:%q}}}`, lifeboatv1.AnnotationRestoredFrom, p.source.Hub)
	return p.Hub.Patch(ctx, &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: p.HubNamespace, Name: secrets.IdentitySecret}}, client.RawPatch(types.MergePatchType, patch))
}
