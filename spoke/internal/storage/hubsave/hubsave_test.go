package hubsave

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/objectstore"
)

func TestWhichSavesExpire(t *testing.T) {
	g := NewWithT(t)
	var objects []objectstore.Object
	add := func(day, second int, parts int32) string {
		name := fmt.Sprintf("202701%02d-0000%02d.000", day, second)
		objects = append(objects, objectstore.Object{Key: keyOf(lifeboatv1.StoredHubSave{Hub: lifeboatv1.HubID(strings.Repeat("a", 64)), Name: name, Parts: parts}, 0)})
		return objects[len(objects)-1].Key
	}
	gone := []string{add(1, 0, 1), add(2, 0, 1), add(20, 0, 1), add(20, 50, 2)}
	for day := 2; day <= keepDays; day++ {
		add(day, 1, 1)
	}
	for second := range keepNewest {
		add(20, 40+second, 1)
	}
	add(21, 0, 2) // A later save is on its way.
	objects = append(objects, objectstore.Object{Key: directory + "notes.txt"})
	g.Expect(expired(savesIn(objects), "20270120-000059.000")).To(ConsistOf(gone))
}
