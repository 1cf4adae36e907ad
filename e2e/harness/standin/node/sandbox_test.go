package node

import "testing"

func TestRewriteReplacesMountPathsAtBoundariesOnly(t *testing.T) {
	m := mounts{"/data": "/host/a", "/data/cache": "/host/b", "/host": "/never"}
	for text, want := range map[string]string{
		"/data":                          "/host/a",
		"--dir=/data/ >>'/data/x y'":     "--dir=/host/a/ >>'/host/a/x y'",
		"/data/cache/x:/data/cached":     "/host/b/x:/host/a/cached",
		"/database /x/data ./data data/": "/database /x/data ./data data/",
		"http://data/data":               "http://data/data",
	} {
		if got := m.rewrite(text); got != want {
			t.Errorf("rewrite(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestExpandFollowsKubernetes(t *testing.T) {
	box := sandbox{env: map[string]string{"A": "1"}}
	if got, want := box.expand("$(A) $$(A) $(B) $((n + 1)) $A"), "1 $(A) $(B) $((n + 1)) $A"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
