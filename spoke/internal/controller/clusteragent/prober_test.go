package clusteragent

import (
	"context"
	"syscall"
	"testing"
	"time"

	"github.com/aws/smithy-go"
	. "github.com/onsi/gomega"
)

func TestProbesSlowDownOnlyForAStoreThatAsks(t *testing.T) {
	g, slowDown := NewWithT(t), &smithy.GenericAPIError{Code: "SlowDown"}
	g.Expect(nextPause(shortPause, slowDown)).To(Equal(2 * time.Second))
	g.Expect(nextPause(busyPause, slowDown)).To(Equal(busyPause))
	g.Expect(nextPause(busyPause, &smithy.GenericAPIError{Code: "AccessDenied"})).To(Equal(faultPause))
	for _, outcome := range []error{nil, syscall.ECONNREFUSED, context.DeadlineExceeded} {
		g.Expect(nextPause(busyPause, outcome)).To(Equal(shortPause), "%v", outcome)
	}
}
