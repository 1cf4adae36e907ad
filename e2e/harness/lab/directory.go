package lab

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/gofrs/flock"

	"github.com/lifeboat-dr/lifeboat/e2e/harness/lab/process"
)

// A lab's directory holds upFile while the lab is up, and downFile afterwards.
const (
	upFile   = "lab.json"
	downFile = "lab.down"
	lockFile = "lab.lock"
)

// ErrDown says that the directory's lab has been taken down.
var ErrDown = errors.New("the lab is down")

// owned is all that Up may remove from a directory. Anything else in it is left alone.
var owned = []string{Hub, East, West, North, Hub + ".kubeconfig", East + ".kubeconfig", West + ".kubeconfig", North + ".kubeconfig", "supervisor.log"}

// Open finds the lab that is up in dir.
func Open(dir string) (*Lab, error) {
	text, err := os.ReadFile(filepath.Join(dir, upFile))
	switch {
	case errors.Is(err, fs.ErrNotExist) && exists(dir, downFile):
		return nil, fmt.Errorf("%w: run lab up --dir %s", ErrDown, dir)
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("there is no lab in %s: run lab up, or name its directory with --dir", dir)
	case err != nil:
		return nil, err
	}
	l := &Lab{}
	if err := json.Unmarshal(text, &l.state); err != nil || len(l.state.Sites) == 0 {
		return nil, errors.Join(fmt.Errorf("%s in %s does not describe a lab: use another directory", upFile, dir), err)
	}
	if here, err := canonical(dir); err != nil || here != l.state.Dir {
		return nil, errors.Join(fmt.Errorf("the lab in %s was made in %s: move it back or remove it", dir, l.state.Dir), err)
	}
	for _, s := range l.state.Sites {
		if err := s.Cluster.Load(); err != nil {
			return nil, fmt.Errorf("the lab in %s has lost files; remove the directory, which also ends the lab: %w", dir, err)
		}
	}
	return l, nil
}

func (l *Lab) save() error {
	text, err := json.MarshalIndent(l.state, "", "  ")
	if err != nil {
		return err
	}
	down := filepath.Join(l.state.Dir, downFile)
	if err := os.WriteFile(down, text, 0o600); err != nil {
		return err
	}
	return os.Rename(down, filepath.Join(l.state.Dir, upFile))
}

func (l *Lab) markDown() error {
	if !exists(l.state.Dir, upFile) {
		return nil
	}
	return os.Rename(filepath.Join(l.state.Dir, upFile), filepath.Join(l.state.Dir, downFile))
}

// claim clears what an earlier lab left in dir, and refuses a directory that is in use.
func claim(dir string) error {
	if exists(dir, upFile) {
		return inUse(dir)
	}
	for _, name := range owned {
		if exists(dir, name) && !exists(dir, downFile) {
			return fmt.Errorf("%s is in the way and no lab made it: use another directory", filepath.Join(dir, name))
		}
		if err := removeAll(filepath.Join(dir, name)); err != nil {
			return err
		}
	}
	return os.WriteFile(filepath.Join(dir, downFile), nil, 0o600)
}

func inUse(dir string) error {
	l, err := Open(dir)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(l.processes(), process.Process.Running) {
		return fmt.Errorf("a lab is already up in %s: use it, or run lab down --dir %[1]s first", dir)
	}
	return l.stale()
}

func (l *Lab) stale() error {
	return fmt.Errorf("the lab in %s ended without being taken down: run lab down --dir %[1]s, and then lab up", l.state.Dir)
}

// removeAll also removes the read-only directories that pods may have left in their volumes.
func removeAll(path string) error {
	if os.RemoveAll(path) == nil {
		return nil
	}
	err := filepath.WalkDir(path, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return err
		}
		return os.Chmod(name, 0o700)
	})
	return errors.Join(err, os.RemoveAll(path))
}

// exclusively keeps Up and Down from overlapping in one directory.
func exclusively(dir string, do func() error) error {
	lock := flock.New(filepath.Join(dir, lockFile))
	if err := lock.Lock(); err != nil {
		return err
	}
	return errors.Join(do(), lock.Unlock())
}

func canonical(dir string) (string, error) {
	absolute, err := filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(absolute)
}

func exists(dir, name string) bool {
	_, err := os.Lstat(filepath.Join(dir, name))
	return err == nil
}
