package main

import (
	"flag"
	"fmt"
	"time"

	"github.com/lifeboat-dr/lifeboat/hub/internal/controller/backupbucket/keeper"
	"github.com/lifeboat-dr/lifeboat/hub/internal/controller/clusteragent"
	"github.com/lifeboat-dr/lifeboat/pkg/durationflag"
)

// maintenanceOptions sets the pace of the buckets' keepers.
type maintenanceOptions struct {
	Scheduler keeper.Times
	Chores    clusteragent.ChoreTimes
}

type duration struct {
	flag          string
	value         *time.Duration
	preset, least time.Duration
	usage         string
}

func (k *maintenanceOptions) durations() []duration {
	return []duration{
		{"keeper-grace-period", &k.Scheduler.Grace, 5 * time.Minute, 0, "How long a bucket's keeper may be unready before another is chosen."},
		{"keeper-lease-duration", &k.Scheduler.Lease, 2 * time.Minute, 2 * time.Second, "How long a keeper's lease lasts, and so how long its successor waits."},
		{"retention-interval", &k.Chores.Retention, 2 * time.Minute, time.Second, "How often a keeper looks for recovery points that no history keeps."},
		{"maintenance-interval", &k.Chores.Maintenance, time.Hour, time.Second, "How often a keeper sweeps and maintains each repository."},
	}
}

// BindFlags declares the flags that fill k.
func (k *maintenanceOptions) BindFlags(flags *flag.FlagSet) {
	for _, d := range k.durations() {
		flags.Var(durationflag.New(d.value, d.preset), d.flag, d.usage)
	}
}

func (k *maintenanceOptions) validate() error {
	for _, d := range k.durations() {
		if *d.value < d.least {
			return fmt.Errorf("--%s is %v: give %v or more", d.flag, *d.value, d.least)
		}
	}
	return nil
}
