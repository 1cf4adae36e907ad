package everyday

import (
	"encoding/csv"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/app"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/lab"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/shell"
)

func TestCoverageFindsWhatHasNoProtection(t *testing.T) {
	t.Parallel()
	g, sh, a := NewWithT(t), shell.New(t, fleet.Lab), fleet.New("covered")
	a.StorageClass = "standard"
	g.Expect(a.Deploy(t.Context())).To(Succeed())
	_, err := a.Await(t.Context(), app.Settled(dr.PhaseDeployed))
	g.Expect(err).NotTo(HaveOccurred())
	claim := func(namespace, name, labels string) {
		sh.Run(`kubectl --kubeconfig .lab/east.kubeconfig apply -f - <<END
{apiVersion: v1, kind: Namespace, metadata: {name: ` + namespace + `}}
---
{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: ` + name + `, namespace: ` + namespace + `, labels: {` + labels + `}},
  spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}
END
kubectl --kubeconfig .lab/east.kubeconfig -n ` + namespace + ` wait pvc/` + name + ` --for jsonpath={.status.phase}=Bound --timeout 2m`)
	}
	claim("covered", "forgotten", "")
	claim("covered-by-backup", "saved", "")
	claim("covered-by-backup", "cache", `lifeboat.io/exclude: "true"`)
	claim("covered-by-nothing", "data", "")
	sh.Run("kubectl lifeboat -n lifeboat-system backup create covered --from east --bucket west --namespaces covered-by-backup")
	claim("covered-by-backup", "newer", "")

	g.Eventually(func() (rows []string) {
		sheet, err := csv.NewReader(strings.NewReader(sh.Run("kubectl lifeboat coverage -o csv"))).ReadAll()
		g.Expect(err).NotTo(HaveOccurred())
		for _, row := range sheet {
			if strings.HasPrefix(row[1], "covered") {
				rows = append(rows, strings.Join(strings.Fields(strings.Join(append(row[:5:5], row[6]), " ")), " "))
			}
		}
		return rows
	}, app.Timeout, time.Second).Should(Equal([]string{
		"east covered forgotten None", "east covered-by-backup newer None", "east covered-by-nothing None", "east covered-by-nothing data None",
		"east covered-by-backup BackedUp lifeboat-system/covered", "east covered-by-backup saved BackedUp lifeboat-system/covered",
		"east covered Replicated covered/covered", "east covered " + a.PVC() + " Replicated covered/covered",
		"west covered Standby covered/covered", "east covered-by-backup cache Excluded",
	}))
	output, code := sh.Try("kubectl lifeboat coverage east --gaps")
	g.Expect(code).To(Equal(1))
	g.Expect(output).To(And(ContainSubstring("covered/covered does not replicate it"), Not(ContainSubstring("saved"))))
	scrape, err := http.Get(fleet.Lab.MetricsURL(lab.Hub))
	g.Expect(err).NotTo(HaveOccurred())
	defer func() { _ = scrape.Body.Close() }()
	g.Expect(io.ReadAll(scrape.Body)).To(MatchRegexp(`lifeboat_coverage_pvcs{cluster="east",protection="None"} [1-9]`))
	g.Expect(a.Unprotect(t.Context())).To(Succeed())
}
