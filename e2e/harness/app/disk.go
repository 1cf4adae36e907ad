package app

import (
	"os"
	"path/filepath"

	"github.com/lifeboat-dr/lifeboat/e2e/harness/lab"
)

// NewDisk makes a directory for a hand-made volume. It lasts as long as the lab, since pods may write to it until then.
func (f *Fleet) NewDisk() (string, error) {
	return os.MkdirTemp(filepath.Dir(f.Lab.Kubeconfig(lab.Hub)), "disk-")
}
