package tenancy

import (
	"flag"
	"testing"
)

func TestTheFlagReplacesTheDefaults(t *testing.T) {
	var admins Admins
	flags := flag.NewFlagSet("", flag.ContinueOnError)
	if admins.BindFlags(flags); !admins.IsAdmin("argocd") || !admins.IsAdmin("openshift-dr-ops") || admins.IsAdmin("shop") {
		t.Errorf("the defaults are %s", &admins)
	}
	if err := flags.Set("admin-namespaces", "ops, dr"); err != nil || admins.IsAdmin("argocd") || !admins.IsAdmin("dr") || !admins.With("own").IsAdmin("own") {
		t.Errorf("got %s and %v", &admins, err)
	}
	if flags.Set("admin-namespaces", "ops-*") == nil {
		t.Error("a pattern was taken for a name")
	}
}
