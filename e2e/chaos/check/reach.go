package check

import (
	"slices"

	"github.com/lifeboat-dr/lifeboat/e2e/chaos/history"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/leak"
)

const refused = "FailedValidation"

// checkReach keeps an application's orders, records and data to itself.
func (s *story) checkReach() {
	foreign := func(namespace string) bool { return namespace != s.app.Name && namespace != s.app.HubNamespace }
	if o, found := first(s.orders, func(o history.Order) bool { return slices.ContainsFunc(o.Namespaces, foreign) }); found {
		s.broke(TenantsApart, o.Until, "had an order reach %s", o.Namespaces)
	}
	if p, found := first(s.all.Points, func(p history.Point) bool { return p.App == s.app.Name && p.Namespace != s.app.HubNamespace }); found {
		s.broke(TenantsApart, p.Stored, "has a record among those of namespace %s", p.Namespace)
	}
	for _, other := range those(s.all.Runs, func(r history.Run) bool { return r.App != s.app.Name }) {
		if r, found := first(s.runs, func(r history.Run) bool { return slices.Contains(r.Found, other.ID) }); found {
			s.broke(TenantsApart, r.Start, "started on records of %s", other.App)
		}
	}
	for _, a := range those(s.actions, func(a history.Action) bool { return a.Verb == history.Trespass }) {
		if t, found := first(s.all.Tasks, func(t history.Task) bool { return t.Name == a.Task && t.Phase != "" && t.Phase != refused }); found {
			s.broke(TenantsApart, t.Until, "was let back up another namespace: %s is %s", t.Name, t.Phase)
		}
	}
}

func secrets(h *history.History) (found []Violation) {
	for _, place := range leak.Find(h.TenantSecrets, h.Credentials...) {
		found = append(found, Violation{Promise: TenantsApart, At: h.Rest.Until, Text: "a store's credentials are in " + place})
	}
	for _, place := range leak.Find(h.Public, slices.Concat(h.Credentials, h.Secrets)...) {
		found = append(found, Violation{Promise: NoSecretInClear, At: h.Rest.Until, Text: "a secret can be read in " + place})
	}
	return found
}
