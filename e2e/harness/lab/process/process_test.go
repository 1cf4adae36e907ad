package process

import (
	"context"
	"errors"
	"os"
	"strings"
	"testing"
)

// shell runs a script with /bin/sh, since bin/ under the root "/" is /bin.
func shell(t *testing.T, script string) Process {
	t.Helper()
	p := Process{Root: "/", Dir: t.TempDir(), Name: "script", Program: "sh", Args: []string{"-c", script}}
	t.Cleanup(func() { check(t, p.Kill()) })
	check(t, p.Start())
	return p
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestKillEndsFrozenDescendantsToo(t *testing.T) {
	p := shell(t, "sleep 600 & wait")
	id, _ := p.ID()
	var children []ID
	check(t, Await(t.Context(), "a child", func(context.Context) error {
		if children = id.children(); len(children) == 0 {
			return errors.New("none yet")
		}
		return nil
	}, p))
	check(t, p.Freeze())
	check(t, p.Kill())
	if id.Alive() || children[0].Alive() {
		t.Errorf("parent alive: %t, child alive: %t", id.Alive(), children[0].Alive())
	}
}

func TestAReusedPidIsLeftAlone(t *testing.T) {
	p := shell(t, "exec sleep 600")
	id, _ := p.ID()
	check(t, ID{PID: id.PID, StartTicks: "1", Boot: id.Boot}.Kill())
	check(t, ID{PID: id.PID, StartTicks: id.StartTicks, Boot: "an earlier boot"}.Kill())
	if !p.Running() {
		t.Error("a record of another process with the same pid killed this one")
	}
}

func TestOnlyAnUnaskedExitIsRevived(t *testing.T) {
	p := shell(t, "exec sleep 600")
	id, _ := p.ID()
	check(t, id.Kill())
	if revived, err := p.Revive(); !revived || err != nil || !p.Running() {
		t.Fatalf("after a crash: revived %t, error %v", revived, err)
	}
	check(t, p.Stop())
	if revived, err := p.Revive(); revived || err != nil || p.Running() {
		t.Fatalf("after Stop: revived %t, error %v", revived, err)
	}
}

func TestAnEarlyExitIsReportedWithItsLog(t *testing.T) {
	t.Setenv("AWS_PROFILE", "production")
	p := shell(t, `echo "profile=$AWS_PROFILE, metadata disabled=$AWS_EC2_METADATA_DISABLED"`)
	err := Await(t.Context(), "the script", func(context.Context) error { return os.ErrNotExist }, p)
	if err == nil || !strings.Contains(err.Error(), "profile=, metadata disabled=true") {
		t.Errorf("got %v", err)
	}
}

func TestAMissingProgramNamesTheRemedy(t *testing.T) {
	err := Process{Root: "/nowhere", Dir: t.TempDir(), Name: "etcd", Program: "etcd"}.Start()
	if err == nil || !strings.Contains(err.Error(), "/nowhere/bin/etcd is missing: run make build") {
		t.Errorf("got %v", err)
	}
}
