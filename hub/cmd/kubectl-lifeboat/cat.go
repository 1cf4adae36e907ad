package main

import (
	"context"
	"io"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/hub/internal/cli/printer"
)

type catOptions struct {
	browseOptions
	file string
}

func newBackupCatCommand(p plugin) *cobra.Command {
	var o catOptions
	command := &cobra.Command{
		Use: "cat NAME [NAMESPACE/PVC PATH | [NAMESPACE/]KIND/NAME]", Short: "Print one file or one object of a backup or a recovery point", RunE: p.run(o.run),
		Long: "PATH begins at the volume's root, and a block volume is the one file disk.img. An object is printed as YAML, and its kind is written as for kubectl. " +
			"With NAME alone it prints a database's dump. Only the exit code 0 says that the output is whole. " + browseHelp,
		Example: "kubectl lifeboat backup cat shop-1 shop/data invoices/2027/17.pdf --file 17.pdf\n" +
			"kubectl lifeboat backup cat shop-1 deploy/web\n" +
			"kubectl lifeboat backup cat shop --point latest shop/data config.ini",
	}
	o.bind(p, command)
	command.Flags().StringVarP(&o.file, "file", "f", "", "Create this file, which gets its name only once it is whole (default: standard output)")
	return command
}

func (o *catOptions) run(ctx context.Context, s *session, args []string) (err error) {
	content := lifeboatv1.DownloadContent{Type: lifeboatv1.ContentDump}
	switch len(args) {
	case 2:
		content, err = oneObject(args[1])
	case 3:
		content, err = inVolume(lifeboatv1.ContentFile, args[1], args[2])
	}
	if err != nil {
		return err
	}
	if o.output != "" && (content.Type != lifeboatv1.ContentObject || !o.output.structured()) {
		return fail(exitUsage, "--output gives an object's format, as json or yaml: to write to a file, use --file")
	}
	spec, err := o.request(ctx, s, args[0], content)
	if err != nil {
		return err
	}
	write := func(out io.Writer) error {
		if content.Type != lifeboatv1.ContentObject {
			return s.fetch(ctx, spec, o.timeout, out)
		}
		object, err := fetchJSON[unstructured.Unstructured](ctx, s, spec, o.timeout)
		if err != nil {
			return err
		}
		object.SetManagedFields(nil) // As kubectl get does, so that the output can be applied.
		return o.output.print(out, object.Object)
	}
	switch {
	case o.file != "" && o.file != "-":
		return s.save(o.file, write)
	case s.isTerminal(s.out):
		return write(printer.NewTextWriter(s.out))
	}
	return write(s.out)
}
