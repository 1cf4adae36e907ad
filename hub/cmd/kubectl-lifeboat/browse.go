package main

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/durationflag"
)

const browseHelp = "A cluster that is alive and may use the bucket reads it, and encrypts the answer to a key that only this command has. " +
	"NAME may also be the ID of a recovery point, or an application, whose latest point is read unless --point names another."

// browseOptions are the flags that backup ls and backup cat share.
type browseOptions struct {
	point, backupNamespace, via string
	timeout                     time.Duration
	output                      format
}

func (o *browseOptions) bind(p plugin, command *cobra.Command) {
	flags := command.Flags()
	flags.StringVar(&o.point, "point", "", "Read the application's recovery point with this `ID`, or latest")
	flags.StringVar(&o.backupNamespace, "backup-namespace", "", "The hub `NAMESPACE` of the backup. A tenant gets its own part of an admin namespace's")
	clusters.bind(p, command, &o.via, "via", "The cluster that reads the bucket (default: one that is alive)")
	bindFetchTimeout(command, &o.timeout)
	o.output.bind(command)
	command.PreRunE = refuseEmptyFlags
	command.Args = func(cmd *cobra.Command, args []string) error { return takes(min(max(len(args), 1), 3))(cmd, args) }
	command.ValidArgsFunction = func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		switch {
		case len(args) > 0:
			return nil, cobra.ShellCompDirectiveNoFileComp
		case o.point != "":
			return applications.complete(p)(cmd, args, typed)
		}
		return backups.complete(p)(cmd, args, typed)
	}
}

func bindFetchTimeout(command *cobra.Command, timeout *time.Duration) {
	command.Flags().Var(durationflag.New(timeout, fetchTimeout), "timeout", "How long to wait for each answer, or 0 for no limit")
}

// request finds the backup or the application of that name, and returns the spec that reads some content of it.
func (o *browseOptions) request(ctx context.Context, s *session, name string, content lifeboatv1.DownloadContent) (lifeboatv1.DownloadRequestSpec, error) {
	spec := lifeboatv1.DownloadRequestSpec{Cluster: o.via, DownloadContent: content}
	if err := clusters.check(ctx, s, o.via); err != nil {
		return spec, err
	}
	if o.point != "" {
		point, isID := pointID(o.point)
		switch spec.DRPCName, spec.Point = name, string(point); {
		case o.backupNamespace != "":
			return spec, fail(exitUsage, "give only one of --point and --backup-namespace")
		case spec.Point != lifeboatv1.LatestPoint && !isID:
			return spec, fail(exitUsage, "--point is %q: give latest, or an ID that kubectl lifeboat backup ls %s lists", o.point, name)
		}
		return spec, applications.check(ctx, s, name)
	}
	// The hub looks for a backup elsewhere, since a tenant may not.
	if spec.BackupName, spec.BackupNamespace = name, o.backupNamespace; o.backupNamespace != "" {
		return spec, nil
	}
	backup, err := backups.get(ctx, s, name)
	switch coded, _ := errors.AsType[exitError](err); {
	case coded.code == exitNotFound:
		spec.BackupName = ""
		if _, appErr := applications.get(ctx, s, name); appErr == nil {
			s.say("note: %s is an application, so its latest recovery point is read. For an earlier one, add --point.", name)
			spec.DRPCName, spec.Point, err = name, lifeboatv1.LatestPoint, nil
		} else if point, isID := pointID(name); isID {
			spec.Point = string(point)
			spec.DRPCName, err = applicationWith(ctx, s, point)
		}
	case apierrors.IsForbidden(err):
		return spec, nil
	case err == nil:
		err = checkWhole(backup)
	}
	return spec, err
}

func pointID(typed string) (_ dr.PointID, valid bool) {
	point := dr.PointID(strings.ToLower(strings.TrimSpace(typed)))
	_, sequence := point.Split()
	return point, sequence > 0
}

// applicationWith names the application of a point. It goes by the epoch, whose ID is random, since the hub may not list the point itself.
func applicationWith(ctx context.Context, s *session, point dr.PointID) (string, error) {
	all, err := applications.all(ctx, s, s.namespace)
	if err != nil {
		return "", err
	}
	all = slices.DeleteFunc(all, func(application *dr.DRPlacementControl) bool {
		return !slices.ContainsFunc(application.Status.RecoveryPoints, func(listed dr.Point) bool { return listed.ID.Epoch() == point.Epoch() })
	})
	if len(all) != 1 {
		return "", fail(exitNotFound, "namespace %s has no backup %q, and no one application with such a point: name the application, and add --point %[2]s", s.namespace, point)
	}
	return all[0].Name, nil
}

func checkWhole(backup *lifeboatv1.Backup) error {
	if !backup.Status.Phase.Restorable() || backup.Status.Stored == nil {
		return fail(exitRefused, "backup %s is %s, so the bucket holds nothing whole of it", backup.Name, cmp.Or(backup.Status.Phase, lifeboatv1.PhaseNew))
	}
	return nil
}

// words splits a name such as shop/data at its slashes. It returns nothing if a word is empty.
func words(typed string) []string {
	all := strings.Split(strings.Trim(strings.TrimSpace(typed), "/"), "/")
	if slices.Contains(all, "") {
		return nil
	}
	return all
}

// inVolume is the content at a path of the volume that is typed as NAMESPACE/PVC.
func inVolume(content lifeboatv1.ContentType, volume, path string) (lifeboatv1.DownloadContent, error) {
	names := words(strings.ToLower(volume))
	if len(names) != 2 {
		return lifeboatv1.DownloadContent{}, fail(exitUsage, "%q is not a volume: write NAMESPACE/PVC as backup ls NAME lists it, and the path after a space", volume)
	}
	return lifeboatv1.DownloadContent{Type: content, Namespace: names[0], Name: names[1], Path: (&url.URL{Path: path}).EscapedPath()}, nil
}

// oneObject is the content that is typed as [NAMESPACE/]KIND/NAME.
func oneObject(typed string) (lifeboatv1.DownloadContent, error) {
	switch names := words(typed); len(names) {
	case 2:
		return lifeboatv1.DownloadContent{Type: lifeboatv1.ContentObject, Kind: names[0], Name: names[1]}, nil
	case 3:
		return lifeboatv1.DownloadContent{Type: lifeboatv1.ContentObject, Namespace: strings.ToLower(names[0]), Kind: names[1], Name: names[2]}, nil
	}
	return lifeboatv1.DownloadContent{}, fail(exitUsage, "%q is not an object: write [NAMESPACE/]KIND/NAME, or NAMESPACE/PVC and then the path of a file", typed)
}
