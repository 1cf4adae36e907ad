package queue

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/sets"
	"pgregory.net/rapid"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
)

func of(s state, namespaces string) entry {
	return entry{state: s, namespaces: strings.Fields(namespaces)}
}

// picture has a word for each entry: run, start or its position.
func picture(entries []entry, limit int) string {
	var words []string
	for i, p := range admit(entries, limit) {
		switch {
		case entries[i].state == running:
			words = append(words, "run")
		case p.start:
			words = append(words, "start")
		default:
			words = append(words, fmt.Sprint(p.position))
		}
	}
	return strings.Join(words, " ")
}

func TestWhoStarts(t *testing.T) {
	b2, b3, b4 := of(ready, "2 3 5"), of(ready, "3 4"), of(ready, "5 6")
	for name, test := range map[string]struct {
		limit   int
		entries []entry
		want    string
	}{
		"only one that shares nothing overtakes": {2, []entry{of(running, "1 2"), b2, b3, b4, of(ready, "8 9")}, "run 1 2 3 start"},
		"then the wide one is next":              {2, []entry{b2, b3, b4, of(running, "8 9")}, "start 1 2 run"},
		"and then both that it blocked":          {2, []entry{b3, b4}, "start start"},
		"the last slot goes to the oldest":       {1, []entry{of(ready, "z"), of(ready, "m"), of(ready, "a")}, "start 1 2"},
		"a later one that runs still blocks":     {2, []entry{of(ready, "a"), of(running, "a")}, "1 run"},
		"a lowered limit starts nothing":         {1, []entry{of(running, "a"), of(running, "b"), of(ready, "c")}, "run run 1"},
		"nothing passes an unchecked one":        {3, []entry{of(ready, "a"), of(unchecked, "b"), of(ready, "c")}, "start 1 2"},
		"a held one keeps only its namespaces":   {3, []entry{of(held, "a"), of(ready, "a"), of(ready, "c")}, "1 2 start"},
		"unknown namespaces may be any":          {3, []entry{{state: held, unresolved: true}, of(ready, "c")}, "1 2"},
	} {
		if got := picture(test.entries, test.limit); got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

func share(a, b entry) bool { return sets.New(a.namespaces...).HasAny(b.namespaces...) }

// A failure prints the -rapid.seed that repeats it.
func TestTheRulesHoldWhileBackupsComeAndGo(t *testing.T) {
	namespaces := rapid.SliceOfNDistinct(rapid.SampledFrom(strings.Fields("a b c d e f")), 0, 4, rapid.ID)
	rapid.Check(t, func(t *rapid.T) {
		limit := rapid.IntRange(1, 4).Draw(t, "limit")
		var queue []entry
		t.Repeat(map[string]func(*rapid.T){
			"create": func(t *rapid.T) { queue = append(queue, entry{namespaces: namespaces.Draw(t, "namespaces")}) },
			"end or cancel": func(t *rapid.T) {
				if len(queue) > 0 {
					i := rapid.IntRange(0, len(queue)-1).Draw(t, "which")
					queue = slices.Delete(queue, i, i+1)
				}
			},
			"admit": func(t *rapid.T) { checkedAdmit(t, queue, limit) },
		})
		for len(queue) > 0 {
			checkedAdmit(t, queue, limit)
			first := slices.IndexFunc(queue, func(e entry) bool { return e.state == running })
			if first < 0 {
				t.Fatalf("nothing runs, and %v wait", queue)
			}
			queue = slices.Delete(queue, first, first+1)
		}
	})
}

// checkedAdmit starts what admit says, and holds each decision against the rules taken pair by pair.
func checkedAdmit(t *rapid.T, queue []entry, limit int) {
	var waiting int32
	for i, p := range admit(queue, limit) {
		if queue[i].state == running {
			continue
		}
		runs, blocked := 0, false
		for j, other := range queue {
			if other.state == running {
				runs++
			}
			blocked = blocked || ((j < i || other.state == running) && share(queue[i], other))
		}
		if want := !blocked && runs < limit; p.start != want {
			t.Fatalf("entry %d of %v with limit %d: start is %t", i, queue, limit, p.start)
		}
		if p.start {
			queue[i].state = running
			continue
		}
		if waiting++; p.position != waiting || p.obstacle == none {
			t.Fatalf("entry %d of %v: got %+v, want position %d and an obstacle", i, queue, p, waiting)
		}
		if blocked && !slices.Contains(queue[p.blocker].namespaces, p.shared) {
			t.Fatalf("entry %d of %v is told the wrong rival: %+v", i, queue, p)
		}
	}
}

func TestPatterns(t *testing.T) {
	inventory := &lifeboatv1.Inventory{Namespaces: strings.Fields("bank shop shop-1 shop-scratch")}
	for name, test := range map[string]struct {
		includes, excludes, tenant string
		inventory                  *lifeboatv1.Inventory
		want                       string
	}{
		"no includes means all":             {"", "b*", "", inventory, "shop shop-1 shop-scratch"},
		"excludes win":                      {"shop shop-* shop-?", "shop-scratch", "", inventory, "shop shop-1"},
		"no match selects nothing":          {"x[a-z]", "", "", inventory, ""},
		"all excluded":                      {"shop", "*", "", inventory, ""},
		"a name that is not reported yet":   {"new", "", "", inventory, "new"},
		"names need no inventory":           {"shop", "", "", nil, "shop"},
		"patterns do":                       {"shop s*", "", "", nil, "unresolved"},
		"a tenant's all is its own":         {"", "", "shop", nil, "shop"},
		"a tenant's patterns reach no more": {"shop* bank", "", "shop", inventory, "shop"},
	} {
		picked, resolved := resolve(lifeboatv1.Filter{IncludedNamespaces: strings.Fields(test.includes), ExcludedNamespaces: strings.Fields(test.excludes)}, test.tenant, test.inventory)
		got := strings.Join(picked, " ")
		if !resolved {
			got = "unresolved"
		}
		if got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}
