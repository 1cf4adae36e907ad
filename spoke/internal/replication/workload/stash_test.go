package workload

import "testing"

// FuzzUnseal takes its input as a stopped pod that a holder of the key sealed, for this namespace or another.
func FuzzUnseal(f *testing.F) {
	f.Add([]byte(`{"metadata":{"name":"bare","namespace":"other"},"spec":{"containers":[{"name":"main","resources":{"limits":{"cpu":"1"}}}]}}`))
	c := Copy{Keys: [][]byte{[]byte("key")}}
	f.Fuzz(func(t *testing.T, encoded []byte) {
		data := map[string][]byte{stashKey: encoded, sealKey: seal(c.Keys[0], "shop", encoded)}
		if pod, err := c.Unseal("shop", data); err == nil && pod.Namespace != "shop" {
			t.Fatalf("the pod would start in namespace %q", pod.Namespace)
		}
		if _, err := c.Unseal("other", data); err == nil {
			t.Fatal("another namespace's seal was accepted")
		}
	})
}
