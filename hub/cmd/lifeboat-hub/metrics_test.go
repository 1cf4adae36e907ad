package main

import (
	"context"
	"flag"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/go-logr/logr"
	"github.com/google/go-cmp/cmp"
	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/api/meta/testrestmapper"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/log"
	ctrlmetrics "sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/lifeboat-dr/lifeboat/hub/internal/requester"
	"github.com/lifeboat-dr/lifeboat/hub/internal/tenancy"
	"github.com/lifeboat-dr/lifeboat/pkg/manager"
)

var update = flag.Bool("update", false, "Write docs/reference/metrics.md.")

const (
	reference = "../../../docs/reference/metrics.md"
	preamble  = `# Metrics

<!-- Written by make generate from what the hub manager registers. -->

The hub manager serves these, beside controller-runtime's and Go's own. See [Monitoring](../guides/monitoring.md).

| Metric | Type | Labels | Meaning |
|---|---|---|---|
`
)

type metric struct{ kind, labels, help string }

func TestMetrics(t *testing.T) {
	metrics := registered(t)
	t.Run("the reference lists them all", func(t *testing.T) {
		want := preamble
		for _, name := range slices.Sorted(maps.Keys(metrics)) {
			m := metrics[name]
			want += fmt.Sprintf("| `%s` | %s | %s | %s |\n", name, m.kind, m.labels, m.help)
		}
		if *update {
			must(t, os.WriteFile(reference, []byte(want), 0o644))
		}
		got, err := os.ReadFile(reference)
		must(t, err)
		if diff := cmp.Diff(want, string(got)); diff != "" {
			t.Errorf("docs/reference/metrics.md is out of date: run make generate\n%s", diff)
		}
	})
	t.Run("alerts and Grafana use no others", func(t *testing.T) {
		for _, file := range []string{"alerts.yaml", "grafana.json"} {
			text, err := os.ReadFile(filepath.Join("../../../deploy/monitoring", file))
			must(t, err)
			used := regexp.MustCompile(`\b(lifeboat|ramen)_\w+`).FindAllString(string(text), -1)
			if len(used) == 0 {
				t.Errorf("%s uses no metric", file)
			}
			for _, name := range used {
				histogram := regexp.MustCompile(`_(bucket|sum|count)$`).ReplaceAllString(name, "")
				if kind := metrics[name].kind; (kind == "" || kind == "histogram") && (name == histogram || metrics[histogram].kind != "histogram") {
					t.Errorf("%s uses %s, which the hub manager does not serve", file, name)
				}
			}
		}
	})
}

// recorder notes each collector that is registered.
type recorder struct {
	*prometheus.Registry
	collectors []prometheus.Collector
}

func (r *recorder) Register(collector prometheus.Collector) error {
	r.collectors = append(r.collectors, collector)
	return r.Registry.Register(collector)
}

func (r *recorder) MustRegister(collectors ...prometheus.Collector) {
	r.collectors = append(r.collectors, collectors...)
	r.Registry.MustRegister(collectors...)
}

// A Desc shows its parts only as text.
var descText = regexp.MustCompile(`fqName: "(\w+)", help: (".*"), constLabels: \{.*\}, variableLabels: \{(.*)\}\}`)

func registered(t *testing.T) map[string]metric {
	registry := &recorder{Registry: prometheus.NewRegistry()}
	ctrlmetrics.Registry = registry
	assemble(t)
	metrics := map[string]metric{}
	for _, collector := range registry.collectors {
		descs := make(chan *prometheus.Desc, 1000)
		collector.Describe(descs)
		close(descs)
		if len(descs) == 0 {
			t.Errorf("%T describes no metric, so the reference can't list its metrics", collector)
		}
		for desc := range descs {
			parts := descText.FindStringSubmatch(desc.String())
			if parts == nil {
				t.Fatalf("cannot read %s", desc)
			}
			help, err := strconv.Unquote(parts[2])
			must(t, err)
			metrics[parts[1]] = metric{kindOf(collector, parts[1]), regexp.MustCompile(`\w+`).ReplaceAllString(strings.ReplaceAll(parts[3], ",", ", "), "`$0`"), help}
		}
	}
	return metrics
}

func kindOf(collector prometheus.Collector, name string) string {
	if _, is := collector.(*prometheus.HistogramVec); is || strings.HasSuffix(name, "_histogram") {
		return "histogram"
	}
	if strings.HasSuffix(name, "_total") {
		return "counter"
	}
	return "gauge"
}

// idleCache tells of the manager's start, and by never syncing keeps its controllers from running.
type idleCache struct {
	cache.Cache
	started chan<- error
}

func (c idleCache) Start(ctx context.Context) error {
	c.started <- nil
	<-ctx.Done()
	return nil
}

// assemble wires the hub manager as main does. It is left waiting, since a manager can't be stopped before its cache has synced.
func assemble(t *testing.T) {
	log.SetLogger(logr.Discard())
	nothing := httptest.NewServer(http.NotFoundHandler())
	defer nothing.Close()
	settings := manager.Settings{Config: &rest.Config{Host: nothing.URL}, Namespace: "lifeboat-system"}
	settings.Options.Scheme = runtime.NewScheme()
	must(t, Kinds.AddToScheme(settings.Options.Scheme))
	settings.Options.Metrics.BindAddress = "0"
	settings.Options.MapperProvider = func(*rest.Config, *http.Client) (meta.RESTMapper, error) {
		return testrestmapper.TestOnlyStaticRESTMapper(settings.Options.Scheme), nil
	}
	var maintenance maintenanceOptions
	maintenance.BindFlags(flag.NewFlagSet("defaults", flag.PanicOnError))
	var admins tenancy.Admins
	started := make(chan error, 2)
	settings.Options.NewCache = func(config *rest.Config, options cache.Options) (cache.Cache, error) {
		inner, err := cache.New(config, options)
		return idleCache{inner, started}, err
	}
	go func() { started <- run(context.Background(), settings, maintenance, admins, requester.Options{}, 1) }()
	must(t, <-started)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
