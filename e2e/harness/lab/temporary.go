package lab

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/go-logr/logr"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"
)

// Temporary gives a program a lab of its own. It brings one up, calls use, and takes the
// lab down, also on Ctrl-C. The lab's directory stays only after a failure, for its logs.
func Temporary(options Options, use func(context.Context, *Lab) error) error {
	ctrllog.SetLogger(logr.Discard())
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	dir, err := os.MkdirTemp("", "lifeboat-lab-")
	if err != nil {
		return err
	}
	l, err := Up(ctx, dir, options)
	if err == nil {
		err = use(ctx, l)
		if downErr := l.Down(); downErr != nil {
			return errors.Join(err, fmt.Errorf("%w; run bin/lab down --dir %s", downErr, dir))
		}
	}
	switch {
	case ctx.Err() != nil:
		return errors.Join(errors.New("interrupted; the lab is down"), removeAll(dir))
	case err != nil:
		return fmt.Errorf("%w\nthe lab is down, and its logs are in %s", err, dir)
	}
	return removeAll(dir)
}
