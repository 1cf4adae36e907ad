package everyday

import (
	"testing"

	"github.com/lifeboat-dr/lifeboat/e2e/harness/app"
)

// fleet is the shared lab. Tests keep to namespaces of their own, and call t.Parallel unless they
// disturb a cluster or all of its applications. One that does leaves the lab whole again.
var fleet *app.Fleet

func TestMain(m *testing.M) { app.Main(m, &fleet) }
