package decide

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/replication/volume"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/replication/workload"
)

func pick[T any](random *rand.Rand, values ...T) T { return values[random.IntN(len(values))] }

func anySituation(random *rand.Rand) Observed {
	nothing := func(*Observed) {}
	rarely := func(change given) given { return pick(random, change, nothing, nothing, nothing) }
	anyPVC := func(name string) given {
		return pick(random, pvc(name), pvc(name, inUse), pvc(name, inUse, terminating), pvc(name, aside), pvc(name, drained), pvc(name, drained, deletedPVC),
			pvc(name, holding(oldData)), pvc(name, holding(newestData)), pvc(name, halfRestored))
	}
	state := pick(random, workload.Unmanaged, workload.Serving, workload.Stopped, workload.Drained(live), workload.Retiring, workload.Dormant, workload.Restoring)
	step := pick(random, dr.StepServe, dr.StepHold, dr.StepDrain, dr.StepKeep, dr.StepStandby, dr.StepPromote)
	stores := pick(random, nil, []string{"east"}, []string{"west"}, []string{"east", "west"})
	sync := func(o *Observed) {
		committed(pick(random, 0, time.Hour), step == dr.StepDrain && pick(random, true, false), stores...)(o)
		rarely(uploading)(o)
	}
	return observe(step,
		pick(random, withObjects(state), nothing), rarely(pick(random, namespaceMissing, namespaceTerminating)),
		rarely(justOrdered), rarely(afterRelocation), rarely(reportedDone), rarely(pick(random, storeShowsNewer, statusShowsNewer)),
		anyPVC("data"), pick(random, anyPVC("logs"), nothing), pick(random, sync, nothing), rarely(storeFails("west")),
		pick(random, func(o *Observed) {
			var names []string
			for _, v := range o.Volumes.Volumes {
				names = append(names, v.Name)
			}
			pointFound(names...)(o)
		}, nothing),
		rarely(finished(Salvage)), pick(random, finished(VerifyObjects), nothing), rarely(finished(RestoreObjects)), rarely(finished(StartWorkloads)),
		rarely(restoreIs("data", pick(random, JobState{Running: true}, JobState{Failure: damaged}, JobState{Failure: storeDown, RetryIn: time.Second}))),
	)
}

func TestPromisesHoldInAnySituation(t *testing.T) {
	inUse := func(v *volume.Volume) bool { return v.Running }
	type promise struct{ when, then func(Observed, Plan) bool }
	promises := map[string]promise{
		"a site that may run the application looks for a newer epoch": {
			func(o Observed, _ Plan) bool {
				return slices.Contains([]dr.Step{dr.StepServe, dr.StepHold, dr.StepKeep}, o.order().Step) ||
					(o.order().Step == dr.StepDrain && !Done(o.Group)) || (o.order().Step == dr.StepPromote && Done(o.Group))
			},
			func(_ Observed, p Plan) bool { return p.WatchEpoch != nil },
		},
		"a serving primary always looks again": {
			func(o Observed, _ Plan) bool { return o.order().Step == dr.StepServe && o.newerEpoch() == nil },
			func(_ Observed, p Plan) bool { return p.RequeueAfter > 0 && p.RequeueAfter <= time.Minute },
		},
		"a site that knows of a newer epoch stops whatever uses a volume": {
			func(o Observed, _ Plan) bool {
				return o.anyVolume(inUse) && (o.order().Step != dr.StepDrain || !Done(o.Group)) && (o.Group.Status.Superseded != nil || o.order().Step == dr.StepStandby)
			},
			func(_ Observed, p Plan) bool { return p.Stop != nil },
		},
		"it makes no point, starts nothing and hands nothing over": {
			func(o Observed, _ Plan) bool { return o.newerEpoch() != nil && o.order().Step != dr.StepStandby },
			func(_ Observed, p Plan) bool { return p.Sync == nil && !p.Commit && len(p.Jobs)+len(p.Moves) == 0 },
		},
		"only the live primary makes points, one at a time": {
			func(_ Observed, p Plan) bool { return p.Sync != nil },
			func(o Observed, p Plan) bool {
				return o.order().Step != dr.StepStandby && o.order().Step != dr.StepPromote && !o.Sync.Uploading && p.Sync.Point.ID.Epoch() == live &&
					(o.Sync.Newest == nil || o.Sync.Newest.ID.Before(p.Sync.Point.ID))
			},
		},
		"a final point begins only when no pod can write": {
			func(_ Observed, p Plan) bool { return p.Sync != nil && p.Sync.Point.Final },
			func(o Observed, p Plan) bool {
				return len(p.Moves) == 0 && !slices.ContainsFunc(p.Sync.Volumes, func(v *volume.Volume) bool { return !v.Aside() }) && !o.anyVolume(inUse)
			},
		},
		"a relocation goes on only with a final point that a store holds": {
			func(o Observed, p Plan) bool { return o.order().Step == dr.StepDrain && outcome(o, p) == "Done" },
			func(o Observed, p Plan) bool {
				holds := func(store string) bool {
					held := o.Sync.Stores[store].Held
					return held != nil && held.Final && held.ID == p.Report.Point
				}
				return holds("west") || (holds("east") && !o.Sync.Stores["west"].Failure.IsZero())
			},
		},
		"nothing is overwritten or removed while writes are in no point": {
			func(_ Observed, p Plan) bool { return len(p.Restores) > 0 || slices.Contains(p.Jobs, RemoveObjects) },
			func(o Observed, p Plan) bool {
				unsalvaged := o.objectsUnsalvaged() || o.anyVolume(func(v *volume.Volume) bool { return v.NeedsSalvage(p.Goal) })
				return !unsalvaged || o.Jobs[Salvage].Done
			},
		},
		"no volume is handed over before all hold the point": {
			func(o Observed, p Plan) bool {
				return o.order().Step == dr.StepPromote && p.Report != nil && p.Report.Point != ""
			},
			func(o Observed, _ Plan) bool {
				return (o.Base.Objects == nil || o.Jobs[VerifyObjects].Done) && !o.anyVolume(func(v *volume.Volume) bool {
					replica := v.Annotations.Replica
					return replica == nil || !replica.Whole || replica.Known[0].Root != newestData.Root
				})
			},
		},
		"a promotion keeps its point while a mover runs": {
			func(o Observed, _ Plan) bool { return o.order().Step == dr.StepPromote && o.MoversRunning() },
			func(_ Observed, p Plan) bool { return !p.DropPoint },
		},
		"a standby whose namespace is being deleted is not ready": {
			func(o Observed, _ Plan) bool {
				return o.order().Step == dr.StepStandby && len(o.Namespaces.Terminating) > 0
			},
			func(o Observed, p Plan) bool { return outcome(o, p) != "Done" && len(p.CreateNamespaces) == 0 },
		},
	}
	applied := map[string]int{}
	for seed := range uint64(20000) {
		o := anySituation(rand.New(rand.NewPCG(seed, 0)))
		plan := Decide(o)
		for name, promise := range promises {
			if !promise.when(o, plan) {
				continue
			}
			if applied[name]++; !promise.then(o, plan) {
				t.Fatalf("seed %d, step %s, plan %q: it is not so that %s", seed, o.order().Step, actions(plan), name)
			}
		}
	}
	for name := range promises {
		if applied[name] == 0 {
			t.Errorf("no situation has tried that %s", name)
		}
	}
}
