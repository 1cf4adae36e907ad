package validation

import (
	"encoding/json"
	"strings"
	"testing"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
)

func fields(faults Faults) string {
	var named []string
	for _, fault := range faults {
		field, _, _ := strings.Cut(fault, ": ")
		named = append(named, strings.TrimPrefix(field, "spec."))
	}
	return strings.Join(named, " ")
}

func decode[S any](t *testing.T, text string) (spec S) {
	if err := json.Unmarshal([]byte("{"+text+"}"), &spec); err != nil {
		t.Fatal(err)
	}
	return spec
}

func TestEachBadFieldOfABackupIsNamed(t *testing.T) {
	const good = `"cluster":"east","bucket":"west"`
	for _, test := range []struct{ tenant, spec, want string }{
		{"", good + `,"includedNamespaces":["bank","s*"],"includeClusterResources":true`, ""},
		{"", ``, "bucket cluster"},
		{"", good + `,"drpcRef":{"name":"shop"}`, "cluster"},
		{"", good + `,"includedNamespaces":["a[","Shop"],"excludedKinds":[""]`, "includedNamespaces[0] includedNamespaces[1] excludedKinds[0]"},
		{"", good + `,"labelSelector":{"matchLabels":{"a b":"c"}},"database":{}`, "labelSelector database.members database"},
		{"shop", good + `,"includedNamespaces":["shop","*"],"excludedNamespaces":["bank"]`, ""},
		{"shop", good + `,"includedNamespaces":["bank"],"includeClusterResources":true`, "includedNamespaces[0] includeClusterResources"},
		{"shop", `"bucket":"west","imported":{"namespace":"shop","id":"1"}`, ""},
		{"shop", `"bucket":"west","imported":{"namespace":"bank","id":"1"}`, "imported.namespace"},
	} {
		if got := Backup("spec", decode[lifeboatv1.BackupSpec](t, test.spec), test.tenant); fields(got) != test.want {
			t.Errorf("%s for %q: got %q, want %q", test.spec, test.tenant, got, test.want)
		}
	}
}

func TestEachBadFieldOfARestoreIsNamed(t *testing.T) {
	for _, test := range []struct{ tenant, spec, want string }{
		{"", `"namespaceMapping":{"a":"b","b":"a"},"storageClassMapping":{"x":"y"}`, ""},
		{"", `"namespaceMapping":{"a":"c","b":"c"}`, "namespaceMapping[b]"},
		{"", `"namespaceMapping":{"a":"../b"},"storageClassMapping":{"x":"Y"}`, "namespaceMapping[a] storageClassMapping[x]"},
		{"shop", `"namespaceMapping":{"shop":"bank"}`, "namespaceMapping[shop]"},
		{"shop", `"namespaceMapping":{"bank":"shop"}`, "namespaceMapping[bank]"},
		{"shop", `"includeClusterResources":true`, "includeClusterResources"},
	} {
		if got := Restore(decode[lifeboatv1.RestoreSpec](t, test.spec), test.tenant); fields(got) != test.want {
			t.Errorf("%s for %q: got %q, want %q", test.spec, test.tenant, got, test.want)
		}
	}
}

func TestWhichBackupsATenantCanRestore(t *testing.T) {
	for status, want := range map[string]string{
		`"phase":"PartiallyFailed","stored":{"namespace":"shop"}`: "",
		`"phase":"Cancelled","stored":{"namespace":"shop"}`:       "backupName",
		`"phase":"Completed","stored":{"namespace":"bank"}`:       "backupName",
	} {
		if got := Source(&lifeboatv1.Backup{Status: decode[lifeboatv1.BackupStatus](t, status)}, "shop"); fields(got) != want {
			t.Errorf("%s: got %q, want %q", status, got, want)
		}
	}
}
