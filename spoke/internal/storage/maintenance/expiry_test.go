package maintenance_test

import (
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/util/sets"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/maintenance"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/snapshot"
)

// like returns a copy of the model for each of the IDs.
func like(model maintenance.Record, ids string) (records []maintenance.Record) {
	for id := range strings.FieldsSeq(ids) {
		model.ID = dr.PointID(id)
		records = append(records, model)
	}
	return records
}

func moved(last int32, base dr.PointID) maintenance.Record {
	return maintenance.Record{History: dr.History{Last: last}, Base: base, Data: make([]maintenance.Data, 1)}
}

func idsOf(records []maintenance.Record) string {
	var ids []string
	for _, record := range records {
		ids = append(ids, string(record.ID))
	}
	return strings.Join(ids, " ")
}

func TestWhichRecordsExpire(t *testing.T) {
	type prefix = [][]maintenance.Record
	mirrored, empty, salvaged := maintenance.Record{}, maintenance.Record{Empty: true}, moved(1, "")
	salvaged.Salvaged = true
	for name, test := range map[string]struct {
		prefix  prefix
		expired string
	}{
		"the only one stays":         {prefix{like(moved(1, ""), "1-a-1")}, ""},
		"sequences are numbers":      {prefix{like(moved(1, ""), "1-a-9 1-a-10")}, "1-a-9"},
		"a mirror keeps three":       {prefix{like(mirrored, "1-a-1 1-a-2 1-a-3 1-a-4")}, "1-a-1"},
		"and its base":               {prefix{like(mirrored, "1-a-1 1-a-2 1-a-3"), like(maintenance.Record{Base: "1-a-2"}, "2-b-4 2-b-5 2-b-6")}, "1-a-1"},
		"the newest policy holds":    {prefix{like(moved(1, ""), "1-a-1 1-a-2"), like(moved(2, ""), "1-a-3")}, "1-a-1"},
		"not a late writer's":        {prefix{like(moved(1, ""), "1-a-1 1-a-8 1-a-9"), like(moved(2, "1-a-1"), "2-b-2 2-b-3")}, "1-a-8"},
		"nor a salvaged point's":     {prefix{like(moved(1, ""), "1-a-1 1-a-2"), like(moved(2, "1-a-1"), "2-b-3 2-b-4"), like(salvaged, "3-c-5")}, ""},
		"an old base goes":           {prefix{like(moved(1, ""), "1-a-1"), like(moved(1, "1-a-1"), "2-b-2"), like(moved(1, "2-b-2"), "3-c-3")}, "1-a-1"},
		"twin epochs keep both":      {prefix{like(moved(1, ""), "1-a-1 1-a-2 1-a-3"), like(moved(1, "1-a-1"), "2-b-4"), like(moved(1, "1-a-2"), "2-c-5")}, ""},
		"empty ones push out none":   {prefix{like(mirrored, "1-a-1"), like(empty, "1-a-2 1-a-3 1-a-4 1-a-5")}, "1-a-2"},
		"nor mirrors a mover's data": {prefix{like(moved(2, ""), "1-a-1 1-a-2 1-a-3"), like(mirrored, "1-a-4 1-a-5 1-a-6")}, "1-a-1"},
	} {
		var records []maintenance.Record
		for _, some := range test.prefix {
			records = append(records, some...)
		}
		NewWithT(t).Expect(idsOf(maintenance.Expired(records))).To(Equal(test.expired), name)
	}
}

func TestPinsCoverOnlyTheirLineage(t *testing.T) {
	records := like(maintenance.Record{}, "1-a-1 1-a-2")
	pins := []lifeboatv1.Pin{{Lineage: "moving", All: true}, {Lineage: "moved", Points: []string{"1-a-1"}}}
	for lineage, want := range map[string]string{"moving": "", "moved": "1-a-2", "ended": "1-a-1 1-a-2"} {
		NewWithT(t).Expect(idsOf(maintenance.Unpinned(records, lineage, pins))).To(Equal(want), lineage)
	}
}

func TestWhichSnapshotsAreKept(t *testing.T) {
	g, now := NewWithT(t), time.Now()
	aged := func(manifest, source string, days time.Duration) snapshot.Snapshot {
		return snapshot.Snapshot{Manifest: manifest, Root: manifest, Source: source, Began: now.Add(-days * 24 * time.Hour)}
	}
	records := []maintenance.Record{{Data: []maintenance.Data{{Snapshot: aged("reused", "dr/a", 90)}}}, {Data: []maintenance.Data{{Snapshot: aged("newest", "dr/a", 0)}}}}
	replaced := aged("reused", "dr/a", 90)
	replaced.Manifest = "another"
	released := sets.New("reused", "released", "backup")
	for name, test := range map[string]struct {
		snapshot snapshot.Snapshot
		keep     bool
	}{
		"a later record reuses it":       {aged("reused", "dr/a", 90), true},
		"its record was deleted":         {aged("released", "dr/a", 0), false},
		"a backup's":                     {aged("backup", "backup/a", 90), true},
		"its record may be on the way":   {aged("orphan", "dr/a", 1), true},
		"a later one has a record":       {aged("orphan", "dr/a", 3), false},
		"its point waits for a slow PVC": {aged("orphan", "dr/b", 3), true},
		"its point never came":           {aged("orphan", "dr/a/gone", 31), false},
		"it may be of a salvaged point":  {aged("orphan", "dr/a/gone", 29), true},
		"its point takes a year":         {aged("orphan", "dr/b", 365), true},
		"its lost manifest was replaced": {replaced, true},
	} {
		g.Expect(maintenance.KeepFunc(records, released, now)(test.snapshot)).To(Equal(test.keep), name)
		g.Expect(maintenance.KeepFunc(nil, released, now)(test.snapshot)).To(BeTrue(), "an empty listing proves nothing")
	}
}
