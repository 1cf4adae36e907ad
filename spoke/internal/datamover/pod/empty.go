package pod

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/lifeboat-dr/lifeboat/spoke/internal/datamover/broker"
)

// systemEntries are what a file system or file server itself puts at the top of an empty volume.
var systemEntries = []string{"lost+found", ".snapshot", ".zfs"}

// checkEmpty reports FaultNotEmpty, with the name of a file, if the volume holds any.
func checkEmpty(dir string) (broker.Outcome, error) {
	root, err := os.Open(dir)
	if err != nil {
		return broker.Outcome{}, err
	}
	defer func() { _ = root.Close() }()
	for {
		names, err := root.Readdirnames(1)
		switch {
		case errors.Is(err, io.EOF):
			return broker.Outcome{}, nil
		case err != nil:
			return broker.Outcome{}, err
		case !slices.Contains(systemEntries, names[0]):
			return broker.Outcome{Fault: broker.FaultNotEmpty, Message: fmt.Sprintf("such as %q", names[0])}, nil
		}
	}
}
