package override

import (
	"maps"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"
)

// fields is a part of a decoded object. A nil value counts as an absent one.
type fields = map[string]any

// change is what differs between two objects. Its maps leave out the keys that are the same in both. Its lists are whole.
type change struct {
	From fields `json:"from,omitempty"`
	To   fields `json:"to,omitempty"`
}

func diff(from, to fields) change {
	c := change{From: fields{}, To: fields{}}
	for _, key := range keysOf(from, to) {
		before, wasMap := from[key].(fields)
		after, isMap := to[key].(fields)
		if wasMap && isMap {
			if inner := diff(before, after); !inner.empty() {
				c.From[key], c.To[key] = inner.From, inner.To
			}
		} else if !reflect.DeepEqual(from[key], to[key]) {
			c.From[key], c.To[key] = from[key], to[key]
		}
	}
	return c
}

func (c change) empty() bool { return len(c.From)+len(c.To) == 0 }

func (c change) reversed() change { return change{From: c.To, To: c.From} }

// applyTo makes the change wherever the object still has the old value. It leaves the other fields, and returns their paths.
func (c change) applyTo(object fields) (conflicts []string) {
	var m merger
	m.mergeMap("", c.From, c.To, object)
	return m.conflicts
}

func keysOf(a, b fields) []string {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	slices.Sort(keys)
	return slices.Compact(keys)
}

// collections are the maps whose entries stand alone. Any other map that a patch has added, such
// as a probe, is removed whole, together with the defaults that the API server has put into it.
var collections = []string{"metadata", "labels", "annotations", "data", "binaryData", "nodeSelector", "resources", "limits", "requests"}

// merger does a three-way merge: it turns base into want, within have.
type merger struct{ conflicts []string }

func (m *merger) mergeMap(path string, base, want, have fields) {
	for _, key := range keysOf(base, want) {
		if reflect.DeepEqual(base[key], want[key]) {
			continue
		}
		if have[key] = m.merge(path+"."+key, slices.Contains(collections, key), base[key], want[key], have[key]); have[key] == nil {
			delete(have, key)
		}
	}
}

func (m *merger) merge(path string, collection bool, base, want, have any) any {
	switch have := have.(type) {
	case fields:
		baseMap, baseFits := base.(fields)
		wantMap, wantFits := want.(fields)
		if (baseFits && wantFits) || (collection && (baseFits || base == nil) && (wantFits || want == nil)) {
			if m.mergeMap(path, baseMap, wantMap, have); want == nil && len(have) == 0 {
				return nil
			}
			return have
		}
		// The API server puts an empty map in the place of some that are removed.
		if base == nil && len(have) == 0 {
			return runtime.DeepCopyJSONValue(want)
		}
	case []any:
		baseList, baseFits := base.([]any)
		wantList, wantFits := want.([]any)
		if (baseFits || base == nil) && (wantFits || want == nil) && !reflect.DeepEqual(baseList, have) {
			if merged := m.mergeList(path, baseList, wantList, have); want != nil || len(merged) > 0 {
				return merged
			}
			return nil
		}
	}
	if contains(have, base) {
		return runtime.DeepCopyJSONValue(want)
	}
	if !reflect.DeepEqual(have, want) {
		m.conflicts = append(m.conflicts, path[1:])
	}
	return have
}

func (m *merger) mergeList(path string, base, want, have []any) []any {
	inWant, inHave := pair(base, want), pair(base, have)
	merged := []any{}
	// origins has the index in want of each element of merged, or -1.
	var origins []int
	for h, element := range have {
		origin := -1
		if b := slices.Index(inHave, h); b >= 0 {
			var wanted any
			if origin = inWant[b]; origin >= 0 {
				wanted = want[origin]
			}
			if !reflect.DeepEqual(base[b], wanted) {
				if element = m.merge(path+"[]", false, base[b], wanted, element); element == nil {
					continue
				}
			}
		}
		merged, origins = append(merged, element), append(origins, origin)
	}
	next := 0
	for w, element := range want {
		b := slices.Index(inWant, w)
		switch at := slices.Index(origins, w); {
		case at >= 0:
			next = at + 1
		case b >= 0:
			// Someone has removed it.
			if !reflect.DeepEqual(base[b], element) {
				m.conflicts = append(m.conflicts, path[1:]+"[]")
			}
		case !addedAlready(element, merged, origins):
			merged, origins = slices.Insert(merged, next, runtime.DeepCopyJSONValue(element)), slices.Insert(origins, next, w)
			next++
		}
	}
	return merged
}

// addedAlready reports whether someone has put the element, or another of its name, into the list.
func addedAlready(element any, list []any, origins []int) bool {
	for i, other := range list {
		if origins[i] < 0 && (contains(other, element) || sameName(other, element)) {
			return true
		}
	}
	return false
}

// pair returns for each element of a the index of its counterpart in b, or -1.
func pair(a, b []any) []int {
	pairs, taken := slices.Repeat([]int{-1}, len(a)), make([]bool, len(b))
	for _, same := range []func(x, y any) bool{reflect.DeepEqual, func(x, y any) bool { return contains(y, x) }, sameName} {
		for i := range a {
			for j := 0; j < len(b) && pairs[i] < 0; j++ {
				if !taken[j] && same(a[i], b[j]) {
					pairs[i], taken[j] = j, true
				}
			}
		}
	}
	// The remaining elements without a name were edited in place if they are equally many, or else if they have values in common.
	var left, free []int
	for i := range a {
		if pairs[i] < 0 && nameOf(a[i]) == "" {
			left = append(left, i)
		}
	}
	for j := range b {
		if !taken[j] && nameOf(b[j]) == "" {
			free = append(free, j)
		}
	}
	for n, i := range left {
		if len(left) == len(free) {
			pairs[i] = free[n]
			continue
		}
		most := 0
		for _, j := range free {
			if common := valuesInCommon(a[i], b[j]); !taken[j] && common > most {
				pairs[i], most = j, common
			}
		}
		if most > 0 {
			taken[pairs[i]] = true
		}
	}
	return pairs
}

func nameOf(element any) string {
	entry, _ := element.(fields)
	name, _ := entry["name"].(string)
	return name
}

func sameName(a, b any) bool { return nameOf(a) != "" && nameOf(a) == nameOf(b) }

func valuesInCommon(a, b any) (count int) {
	switch a := a.(type) {
	case fields:
		b, _ := b.(fields)
		for key := range a {
			count += valuesInCommon(a[key], b[key])
		}
	case []any:
		b, _ := b.([]any)
		for i := range min(len(a), len(b)) {
			count += valuesInCommon(a[i], b[i])
		}
	default:
		if a == b {
			count++
		}
	}
	return count
}

// contains reports whether have is part, but for further keys in its maps.
func contains(have, part any) bool {
	switch part := part.(type) {
	case fields:
		have, fits := have.(fields)
		for key, value := range part {
			fits = fits && (value == nil || contains(have[key], value))
		}
		return fits
	case []any:
		have, _ := have.([]any)
		return slices.EqualFunc(have, part, contains)
	default:
		return have == part
	}
}
