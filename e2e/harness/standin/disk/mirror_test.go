package disk

import (
	"context"
	"os"
	"path/filepath"
	"testing"
	"time"

	. "github.com/onsi/gomega"
)

const volume = "volume"

var hourly = Settings{Interval: time.Hour}

func TestMain(m *testing.M) {
	SetDefaultEventuallyTimeout(time.Minute)
	os.Exit(m.Run())
}

// site is a disk whose mirror a test can take down.
type site struct {
	*Disk
	*WithT
	down func()
}

func (s *site) up() {
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan error)
	go func() { done <- s.Mirror(ctx) }()
	s.down = func() {
		cancel()
		s.Expect(<-done).To(Succeed())
		s.Expect(os.RemoveAll(s.path("state", ownerFile))).To(Succeed())
		s.down = func() {}
	}
}

func (s *site) write(text string) {
	s.Expect(os.WriteFile(filepath.Join(s.VolumeDir(volume), "file"), []byte(text), 0o600)).To(Succeed())
}

func (s *site) read() string {
	data, _ := os.ReadFile(filepath.Join(s.VolumeDir(volume), "file"))
	return string(data)
}

func (s *site) view() View {
	view, err := s.View(volume)
	s.Expect(err).NotTo(HaveOccurred())
	return view
}

// pair returns two sites, of which the first has a volume that holds "first".
func pair(t *testing.T) (a, b *site) {
	t.Parallel()
	dirs := []Site{Site(t.TempDir()), Site(t.TempDir())}
	open := func(own, peer Site) *site {
		d, err := Open(own, peer)
		s := &site{Disk: d, WithT: NewWithT(t)}
		s.Expect(err).NotTo(HaveOccurred())
		s.up()
		t.Cleanup(func() { s.down() })
		return s
	}
	a, b = open(dirs[0], dirs[1]), open(dirs[1], dirs[0])
	a.Expect(a.Create(volume, "")).To(Succeed())
	a.write("first")
	return a, b
}

func mirrored(t *testing.T) (a, b *site) {
	a, b = pair(t)
	a.Expect(a.Promote(volume, hourly)).To(Succeed())
	a.Eventually(a.view).Should(HaveField("Own.LastSync.Bytes", int64(len("first"))))
	b.Expect(b.read()).To(Equal("first"))
	return a, b
}

func TestAStandbyLagsAndCannotBeMounted(t *testing.T) {
	a, b := mirrored(t)
	a.write("second")
	b.Consistently(b.read).Should(Equal("first"))
	b.Expect(b.Mount(volume)).Error().To(MatchError(ContainSubstring("not primary")))
	a.Expect(a.Promote(volume, Settings{Interval: 10 * time.Millisecond})).To(Succeed())
	b.Eventually(b.read).Should(Equal("second"))
}

func TestDemotionIsCaughtUpOnlyWhenThePeerHasTheLastWrites(t *testing.T) {
	a, b := mirrored(t)
	b.down()
	a.write("last")
	a.Expect(a.Demote(volume, hourly)).To(Succeed())
	a.Consistently(a.view).ShouldNot(Satisfy(View.CaughtUp))
	b.up()
	a.Eventually(a.view).Should(Satisfy(View.CaughtUp))
	b.Expect(b.read()).To(Equal("last"))

	b.Expect(b.Promote(volume, hourly)).To(Succeed())
	b.write("moved")
	b.Expect(b.Demote(volume, hourly)).To(Succeed())
	a.Eventually(a.read).Should(Equal("moved"))
}

func TestForcedPromotionSplitsTheBrainUntilAResync(t *testing.T) {
	a, b := mirrored(t)
	b.Expect(b.Promote(volume, hourly)).To(Succeed())
	a.write("superseded")
	b.write("live")
	a.Expect(a.Demote(volume, Settings{HoldResync: true})).To(Succeed())
	a.Consistently(a.view).Should(Satisfy(View.Diverged))
	a.Expect([]string{a.read(), b.read()}).To(HaveExactElements("superseded", "live"))

	a.Expect(a.Resync(volume)).To(Succeed())
	a.Consistently(a.read).Should(BeEmpty())
	a.Expect(a.Demote(volume, hourly)).To(Succeed())
	a.Eventually(a.read).Should(Equal("live"))
	a.Expect(a.view()).To(And(Satisfy(View.Following), Not(Satisfy(View.CaughtUp))))
}

func TestPromotionFailsWithoutACopyButNotWithAnEmptyOne(t *testing.T) {
	a, b := pair(t)
	b.Expect(b.Promote(volume, hourly)).To(MatchError(ErrAbsent))
	a.Expect(a.Promote(volume, Settings{Interval: time.Hour, Paused: true})).To(Succeed())
	b.Eventually(b.view).Should(HaveField("Own.Partial", true))
	b.Expect(b.Promote(volume, hourly)).To(Succeed())
	b.Expect(b.read()).To(BeEmpty())
	a.Expect(a.view().Own.LastSync).To(BeZero())
}

func TestOnlyAPrimaryTakesThePeersCopyWithIt(t *testing.T) {
	for name, end := range map[string]func(*Disk, string) error{"disable": (*Disk).Disable, "delete": (*Disk).Delete} {
		t.Run(name, func(t *testing.T) {
			a, b := mirrored(t)
			b.Expect(end(b.Disk, volume)).To(Succeed())
			b.Consistently(b.read).Should(Equal("first"))
			a.Expect(end(a.Disk, volume)).To(Succeed())
			b.Eventually(b.VolumeDir(volume)).ShouldNot(BeADirectory())
			a.Expect(a.read() == "first").To(Equal(name == "disable"))
		})
	}
}
