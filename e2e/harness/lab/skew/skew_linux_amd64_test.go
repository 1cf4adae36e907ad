package skew

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"golang.org/x/sys/unix"
)

func TestOnlyTheWallClockIsShifted(t *testing.T) {
	g, began := NewWithT(t), time.Now()
	g.Expect(shift(-24 * time.Hour)).To(Succeed())
	defer func() { clockGettime = original }()

	var kernel unix.Timespec
	g.Expect(unix.ClockGettime(unix.CLOCK_REALTIME, &kernel)).To(Succeed())
	g.Expect(time.Now().Round(0)).To(BeTemporally("~", time.Unix(kernel.Unix()).Add(-24*time.Hour), time.Hour))
	g.Expect(time.Since(began)).To(BeNumerically("~", 0, time.Hour))
}
