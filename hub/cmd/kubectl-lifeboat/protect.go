package main

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	clusterv1beta1 "open-cluster-management.io/api/cluster/v1beta1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/hub/internal/application"
)

// refusalTimeout is longer than refusals that end by themselves, as in a namespace that was just created.
const refusalTimeout = 15 * time.Second

type protectOptions struct {
	waiting
	policy, cluster, placement, appNamespace string
	namespaces                               []string
	pvcs, objects                            selectorFlag
	accept                                   lifeboatv1.Gaps
	gitOps, dryRun                           bool
}

func newProtectCommand(p plugin) *cobra.Command {
	var o protectOptions
	command := &cobra.Command{
		Use: "protect APPLICATION (--namespaces NAMESPACE,... | --gitops)", Short: "Protect an application, and wait until it can fail over",
		Long: "Creates a DRPlacementControl and a Placement of that name. With --namespaces, Lifeboat carries their objects and volumes. " +
			"With --gitops it carries only volumes, and your tool deploys wherever the Placement points.",
		Example: "kubectl lifeboat -n lifeboat-system protect wiki --namespaces wiki --policy east-west --on east\n" +
			"kubectl lifeboat -n orders protect orders --gitops --selector app=orders --policy east-west",
		Args: takes(1), RunE: p.run(o.run),
	}
	flags := command.Flags()
	flags.StringSliceVar(&o.namespaces, "namespaces", nil, "The application's namespaces. Only an admin namespace may name others than itself")
	flags.BoolVar(&o.gitOps, "gitops", false, "A GitOps tool deploys the application")
	policies.bind(p, command, &o.policy, "policy", "The DRPolicy (default: the only one)")
	clusters.bind(p, command, &o.cluster, "on", "The preferred cluster (default: where its volumes are, or else any)")
	flags.VarP(&o.pvcs, "selector", "l", "Protect only the PVCs with these labels")
	flags.Var(&o.objects, "object-selector", "With --namespaces, carry only the objects with these labels")
	flags.StringVar(&o.placement, "placement", "", "Take over this existing Placement")
	flags.StringVar(&o.appNamespace, "app-namespace", "", "With --gitops in an admin namespace, the namespace that it is deployed to")
	flags.BoolVar(&o.dryRun, "dry-run", false, "Only print the two objects")
	bindAccept(command, &o.accept)
	o.bind(command, actionTimeout)
	return command
}

func (o *protectOptions) run(ctx context.Context, s *session, args []string) (err error) {
	if err := o.validate(args[0]); err != nil {
		return err
	}
	if o.policy, err = policies.choose(ctx, s, o.policy, "policy"); err != nil {
		return err
	}
	if err := clusters.check(ctx, s, o.cluster); err != nil {
		return err
	}
	drpc := o.control(args[0])
	// Create it as a dry run first, so that a refusal leaves no Placement behind.
	if err := s.create(ctx, drpc.DeepCopy(), client.DryRunAll); apierrors.IsAlreadyExists(err) {
		return fail(exitRefused, "namespace %s protects %s already: see kubectl lifeboat describe", s.namespace, drpc.Name)
	} else if err != nil {
		return err
	}
	placement := &clusterv1beta1.Placement{ObjectMeta: metav1.ObjectMeta{Namespace: s.namespace, Name: drpc.Spec.PlacementRef.Name}}
	if drpc.Namespace = s.namespace; o.dryRun {
		handOver(placement)
		return printObjects[client.Object](s, o.output, false, placement, drpc)
	}
	if err := o.place(ctx, s, placement); err != nil {
		return err
	}
	if err := s.create(ctx, drpc); err != nil {
		return err
	}
	unrefused := time.Now()
	return applications.follow(ctx, s, o.waiting, drpc, "", untilPaused(func(drpc *dr.DRPlacementControl) observation {
		if isTrue(drpc, dr.ConditionAvailable) && isTrue(drpc, dr.ConditionPeerReady) && isTrue(drpc, dr.ConditionProtected) {
			return observation{result: fmt.Sprintf("%s is protected on %s, and can fail over to %s", drpc.Name, primaryOf(drpc), joined(" or ", application.Standbys(drpc)...))}
		}
		if wait := application.ProtectionWait(drpc); !wait.Refused() {
			unrefused = time.Now()
		} else if time.Since(unrefused) >= refusalTimeout {
			return observation{err: fail(exitRefused, "%s is not protected yet, and the request stays in force: %s", drpc.Name, wait.Message)}
		}
		return stepOf(drpc)
	}))
}

func (o *protectOptions) validate(name string) error {
	switch faults := validation.IsDNS1123Label(cmp.Or(o.placement, name)); {
	case o.gitOps == (len(o.namespaces) > 0):
		return fail(exitUsage, "give either --namespaces, for Lifeboat to carry their objects, or --gitops if a GitOps tool deploys them")
	case o.gitOps && o.objects.LabelSelector != nil:
		return fail(exitUsage, "--object-selector goes with --namespaces")
	case !o.gitOps && o.appNamespace != "":
		return fail(exitUsage, "--app-namespace goes with --gitops")
	case len(faults) > 0:
		return fail(exitUsage, "%q can't name a Placement: use at most 63 lower-case letters, digits and hyphens", cmp.Or(o.placement, name))
	}
	return nil
}

func (o *protectOptions) control(name string) *dr.DRPlacementControl {
	drpc := &dr.DRPlacementControl{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: dr.DRPlacementControlSpec{
		PlacementRef: corev1.ObjectReference{Kind: "Placement", Name: cmp.Or(o.placement, name)},
		DRPolicyRef:  corev1.ObjectReference{Name: o.policy},
		PVCSelector:  o.pvcs.orAll(), PreferredCluster: o.cluster, ProtectedNamespaces: o.namespaces, Accept: o.accept,
	}}
	if !o.gitOps {
		drpc.Spec.KubeObjectProtection = &dr.KubeObjectProtection{KubeObjectSelector: o.objects.LabelSelector}
	}
	if o.appNamespace != "" {
		metav1.SetMetaDataAnnotation(&drpc.ObjectMeta, dr.AppNamespaceAnnotation, o.appNamespace)
	}
	return drpc
}

// place takes a Placement from its scheduler only if the user named it.
func (o *protectOptions) place(ctx context.Context, s *session, placement *clusterv1beta1.Placement) error {
	switch err := s.hub.Get(ctx, client.ObjectKeyFromObject(placement), placement); {
	case apierrors.IsNotFound(err) && o.placement == "":
		handOver(placement)
		return s.create(ctx, placement)
	case apierrors.IsNotFound(err):
		return fail(exitNotFound, "namespace %s has no Placement %q: leave out --placement to create one", s.namespace, o.placement)
	case err != nil || placement.Annotations[clusterv1beta1.PlacementDisableAnnotation] == "true":
		return err
	case o.placement == "":
		return fail(exitRefused, "Placement %s exists: to take it over, add --placement %[1]s", placement.Name)
	case placement.Spec.NumberOfClusters == nil || *placement.Spec.NumberOfClusters != 1:
		return fail(exitRefused, "Placement %s may pick several clusters: set its numberOfClusters to 1", placement.Name)
	}
	return s.patch(ctx, placement, func() { handOver(placement) })
}

func handOver(placement *clusterv1beta1.Placement) {
	metav1.SetMetaDataAnnotation(&placement.ObjectMeta, clusterv1beta1.PlacementDisableAnnotation, "true")
	placement.Spec.NumberOfClusters = new(int32(1))
}

func newUnprotectCommand(p plugin) *cobra.Command {
	var w waiting
	var yes bool
	command := applications.verb(p, "unprotect APPLICATION", "End an application's protection, and leave it running",
		func(ctx context.Context, s *session, drpc *dr.DRPlacementControl) error {
			s.say("%s will run on, but can no longer fail over. Its volumes, its placement and the buckets stay.", drpc.Name)
			if err := s.confirm(ctx, yes, "End its protection?"); err != nil {
				return err
			}
			if err := s.remove(ctx, drpc); err != nil {
				return err
			}
			return applications.follow(ctx, s, w, drpc, drpc.Name+" is no longer protected", untilPaused(stepOf))
		})
	command.Long = "Deletes the DRPlacementControl. The placement stays, since a GitOps tool would remove the application with it."
	bindYes(command, &yes)
	w.bind(command, actionTimeout)
	return command
}
