package probe

import (
	"errors"
	"testing"
)

func TestAProbeWaitsForWhatItExpects(t *testing.T) {
	for name, test := range map[string]struct {
		expect Expectation
		// dials has a + for each connection that succeeds, and a - for each that fails.
		dials string
		holds bool
	}{
		"an open network":                  {Reachable, "+", true},
		"a network that opens late":        {Reachable, "----+", true},
		"a dead target":                    {Reachable, "-----", false},
		"a policy in force":                {Blocked, "---", true},
		"a policy that is programmed late": {Blocked, "+++---", true},
		"a policy that is ignored":         {Blocked, "+++++", false},
		"lost packets on an open network":  {Blocked, "--+--+--", false},
	} {
		left := test.dials
		err := await(test.expect, func() (err error) {
			if left[0] == '-' {
				err = errors.New("timeout")
			}
			left = left[1:]
			return err
		}, func() bool { return left != "" })
		if (err == nil) != test.holds {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
