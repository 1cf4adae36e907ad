package moverpod

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/lifeboat-dr/lifeboat/spoke/internal/gate"
)

// housekeeping is what a file system shows at the top of an empty volume.
var housekeeping = []string{"lost+found", ".snapshot", ".zfs"}

// checkEmpty reports FaultNotEmpty, with the name of a file, if the volume holds any.
func checkEmpty(dir string) (gate.Outcome, error) {
	root, err := os.Open(dir)
	if err != nil {
		return gate.Outcome{}, err
	}
	defer func() { _ = root.Close() }()
	for {
		names, err := root.Readdirnames(1)
		switch {
		case errors.Is(err, io.EOF):
			return gate.Outcome{}, nil
		case err != nil:
			return gate.Outcome{}, err
		case !slices.Contains(housekeeping, names[0]):
			return gate.Outcome{Fault: gate.FaultNotEmpty, Message: fmt.Sprintf("such as %q", names[0])}, nil
		}
	}
}
