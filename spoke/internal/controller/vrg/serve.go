package vrg

import (
	"cmp"
	"context"
	"strings"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/replication/volume"
)

// serve is the live primary's step, also while it holds its PVCs for a relocation.
func (p pass) serve(ctx context.Context) (findings, error) {
	set, err := p.observer(ctx).Observe(ctx, p.group, nil)
	if err != nil {
		return findings{}, err
	}
	later, look := p.memory.lookout.watch(p.group, min(pace(p.group), slowestLook))
	if later != nil {
		return p.fence(ctx, set, later)
	}
	journal := &p.memory.journal
	p.goal.Unrecorded = journal.omits(set, p.goal)
	found, err := p.advance(ctx, set, (*volume.Volume).Next)
	if err != nil || found.moved {
		return found, err
	}
	starting, err := p.start(ctx)
	if err != nil {
		return found, err
	}
	found.unstarted, found.recheck = starting.lack, sooner(sooner(found.recheck, starting.recheck), look)
	found.lack = cmp.Or(starting.lack, found.lack)
	journal.namespaces = p.marks.portable()
	journal.notePeerResync(p.goal.Now)
	journal.protect(set, p.goal, &found)
	found.unreplicated = cmp.Or(unpaired(found.members), found.unreplicated)
	journal.rounds.transfer.show(&found)
	if p.goal.Order.Step == dr.StepHold {
		found.lack = cmp.Or(starting.lack, found.lack, unpaired(found.members), unsynced(found.members), journal.stalled(found.members, p.goal.Now))
		p.vet(set, &found)
	}
	return found, nil
}

// vet finds what would fail a relocation's final point, before the application is stopped for it.
func (p pass) vet(set volume.Set, found *findings) {
	switch {
	case found.lack != nil:
	case len(found.members) == 0 && len(set.Unprotected) > 0:
		found.lack = &lack{reason: dr.ReasonNoPVCs, blocked: true, message: "spec.pvcSelector matches no bound PVC, so a relocation " +
			"would leave the data of PVC " + strings.Join(set.Unprotected, ", ") + " behind: label the application's PVCs, or withdraw the action"}
	case p.group.Spec.KubeObjectProtection != nil:
		selection := selectionOf(p.group)
		surveyed := errand(&p.memory.stagehand.survey, dr.ReasonActionUnderWay, "reading the application's objects", func(ctx context.Context) error {
			_, err := p.engine.List(ctx, selection)
			return err
		})
		found.lack, found.recheck = surveyed.lack, sooner(found.recheck, surveyed.recheck)
	}
}

// drain stops a copy that is Lifeboat's to stop, and commits the final point.
func (p pass) drain(ctx context.Context) (findings, error) {
	set, err := p.observer(ctx).Observe(ctx, p.group, nil)
	if err != nil {
		return findings{}, err
	}
	var stopping findings
	if p.group.Spec.KubeObjectProtection != nil {
		if stopping, err = p.stop(ctx, set, copyDrained(p.goal.Order.Epoch)); err != nil {
			return findings{}, err
		}
	}
	found, err := p.advance(ctx, set, (*volume.Volume).Next)
	if err != nil || found.moved {
		return found, err
	}
	journal := &p.memory.journal
	found.lack, journal.namespaces = cmp.Or(stopping.lack, found.lack), p.marks.portable()
	journal.conclude(p.goal, &found)
	journal.rounds.transfer.show(&found)
	return found, nil
}
