package operations

import (
	"archive/zip"
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/lifeboat-dr/lifeboat/e2e/harness/app"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/lab"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/leak"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/shell"
)

// operator is a person with a shell.
type operator struct {
	*WithT
	*shell.Shell
	t *testing.T
}

func newOperator(t *testing.T) operator { return operator{NewWithT(t), shell.New(t, fleet.Lab), t} }

func TestTheManualsWalkThrough(t *testing.T) {
	needsIsolation(t)
	o := newOperator(t)
	page, err := os.ReadFile(filepath.Join(string(fleet.Lab.Root()), "docs", "getting-started", "try-it.md"))
	o.Expect(err).NotTo(HaveOccurred())
	t.Cleanup(func() { o.Expect(fleet.Lab.Start(context.Background(), lab.East)).To(Succeed()) })

	// The test has a lab already, and does the relocation itself once the site has caught up.
	commands := regexp.MustCompile(`(?ms)^kubectl config set-context.*?^lab start east$`).Find(page)
	var screen string
	for _, line := range regexp.MustCompile(`(?m)^(kubectl|lab|head) .*$`).FindAll(commands, -1) {
		output, code := o.Try(string(line))
		// With the site dead, status exits with 1 as soon as the hub has noticed.
		if screen += output; code != 1 || !strings.HasPrefix(output, "Cluster east ") {
			o.Expect(code).To(BeZero(), "the exit code of %s", line)
		}
	}
	o.Expect(screen).To(And(ContainSubstring("completed: recovered on west"), ContainSubstring("Expected loss: what was written after"), ContainSubstring("wiki moved to west")))
	for _, namespace := range []string{"wiki", "wiki-copy"} {
		o.Expect(o.Run(`head -n 1 "$(lab volume west ` + namespace + `/pages)/log"`)).To(HavePrefix("east"))
	}
	_, code := o.Try("kubectl lifeboat abort wiki")
	o.Expect(code).To(Equal(6))

	o.Eventually(func() string { output, _ := o.Try("kubectl lifeboat status wiki"); return output }, app.Timeout, time.Second).Should(MatchRegexp(`Yes .* Ready +<none>\n$`))
	o.Eventually(o.unserved, app.Timeout, time.Second).Should(BeEmpty())
	o.Expect(o.Run("kubectl lifeboat relocate wiki")).To(ContainSubstring("wiki moved to east"))
	o.Expect(o.Run("kubectl lifeboat describe wiki")).To(MatchRegexp(`(?s)Recovery points.*Drills:.*Completed.*Timeline:.*FailedOver.*Relocate`))
	o.Expect(o.Run("kubectl lifeboat unprotect wiki --yes")).To(ContainSubstring("no longer protected"))
	o.Run("kubectl --kubeconfig .lab/east.kubeconfig -n wiki get deployment/wiki pvc/pages")
}

// occasional matches the metrics that have a series only during an action, or with a queue, a schedule, a fault or a chore.
var occasional = regexp.MustCompile(`^lifeboat_(action_start|backup_queue|backup_schedule|backup_last_failure|backup_damaged|restore_last_failure|plan_failure|object_fault|bucket_chore)`)

// unserved names the other metrics of the alerts and of Grafana that have no series.
func (o operator) unserved() []string {
	response, err := http.Get(fleet.Lab.MetricsURL(lab.Hub))
	o.Expect(err).NotTo(HaveOccurred())
	served, err := io.ReadAll(response.Body)
	o.Expect(errors.Join(err, response.Body.Close())).To(Succeed())
	queries := slices.Concat(o.Read("deploy/monitoring/alerts.yaml"), o.Read("deploy/monitoring/grafana.json"))
	used := regexp.MustCompile(`\b(lifeboat|ramen)_\w+`).FindAllString(string(queries), -1)
	o.Expect(used).NotTo(BeEmpty())
	return slices.DeleteFunc(used, func(name string) bool {
		return occasional.MatchString(name) || bytes.Contains(served, []byte("\n"+name+"{"))
	})
}

func TestATenantAbortsAndEvacuates(t *testing.T) {
	t.Parallel()
	o, a := newOperator(t), fleet.New("cli-moves")
	a.Placement = app.Placement
	o.Expect(a.Create(t.Context(), a.Source())).To(Succeed())
	// From here on it is a tenant.
	o.Run("sed 's/shop/cli-moves/; s/kind: Group/kind: User/' deploy/examples/tenant.yaml | kubectl apply -f - && kubectl config set-context --current --namespace cli-moves")
	o.Run(`kubectl config set "users.$(kubectl config view -o 'jsonpath={.users[0].name}').act-as" cli-moves-operators`)
	o.Eventually(func() string { output, _ := o.Try("kubectl auth can-i create drplans"); return output }, app.Timeout).Should(Equal("yes\n"))
	o.Run("kubectl lifeboat protect cli-moves --gitops --selector app=cli-moves --policy east-west --on east")

	output, code := o.Try("kubectl lifeboat failover cli-moves --yes --force --point 1-ab-1")
	o.Expect(code).To(Equal(6))
	o.Expect(output).To(ContainSubstring("waits for you"))
	o.Expect(o.Run("kubectl lifeboat abort cli-moves")).To(HaveSuffix("cli-moves stays on east\n"))

	output, _ = o.Try("kubectl lifeboat evacuate east --yes")
	o.Expect(output).To(ContainSubstring("you may not create a DRPlan in namespace lifeboat-system"))
	o.Expect(o.Run("kubectl lifeboat evacuate east -n cli-moves --yes")).To(HaveSuffix("1 of 1 applications have left east\n"))
	o.Expect(a.Decision(t.Context())).To(ConsistOf(lab.West))
}

func TestThePluginDownloadsABackupAndBundlesNoSecret(t *testing.T) {
	t.Parallel()
	const password = "a-password-that-must-not-travel"
	o := newOperator(t)
	o.Run("kubectl create namespace cli-files && kubectl config set-context --current --namespace cli-files")
	o.Run("export KUBECONFIG=.lab/west.kubeconfig && kubectl create namespace cli-files && kubectl -n cli-files create configmap motto --from-literal text=ahoy")
	o.Run(`kubectl patch backupbucket east --type merge -p '{"spec": {"allowedNamespaces": ["cli-files"]}}'`)
	o.Run("kubectl lifeboat backup create first --from west --bucket east")
	o.Run("kubectl lifeboat backup download first")
	o.Expect(o.Run(`kubectl label --local -f first.json seen=yes -o 'jsonpath={.data.text}'`)).To(Equal("ahoy"))
	o.Run("kubectl lifeboat restore create trial --backup first --dry-run && kubectl lifeboat restore download trial")
	o.Expect(string(o.Read("trial-report.json"))).To(ContainSubstring("motto"))
	o.Expect(o.Run("kubectl lifeboat restore describe trial && kubectl lifeboat restore get && kubectl lifeboat restore delete trial")).To(ContainSubstring("Skipped"))
	o.Expect(o.Run("kubectl lifeboat backup delete first --with-data --yes")).To(ContainSubstring("is deleted"))

	o.Expect(o.Run("kubectl lifeboat schedule create yearly --cron @yearly --from west --bucket east")).To(ContainSubstring("is active"))
	o.Expect(o.Run("kubectl lifeboat schedule pause yearly && kubectl lifeboat schedule get && kubectl lifeboat schedule describe yearly")).To(ContainSubstring("Paused"))
	o.Run(`kubectl annotate backupschedule yearly note=` + password + ` && kubectl patch backupschedule yearly --type merge ` +
		`-p '{"spec":{"template":{"hooks":[{"name":"lock","pre":{"command":["login","` + password + `"]}}]}}}'`)

	// Other tests' applications may be problems just now.
	report, _ := o.Try("kubectl lifeboat doctor --bundle bundle.zip")
	for _, check := range []string{"manager +hub", "link +west", "agent +west", "version +west", "version +this plugin", "clock +west", "store +west", "storage classes +east-west"} {
		o.Expect(report).To(MatchRegexp("OK +" + check))
	}
	files := o.unzip("bundle.zip")
	o.Expect(string(files["unread.yaml"])).To(Equal("[]\n"))
	o.Expect(string(files["managedclusterview.yaml"])).To(ContainSubstring("sealed: (withheld)"))
	o.Expect(string(files["backupschedule.yaml"])).To(ContainSubstring("yearly"))
	o.Expect(leak.Find(files, password, fleet.Lab.Store(lab.West).SecretKey, "age-encryption.org")).To(BeEmpty())
}

func (o operator) unzip(name string) map[string][]byte {
	content, files := o.Read(name), map[string][]byte{}
	bundle, err := zip.NewReader(bytes.NewReader(content), int64(len(content)))
	o.Expect(err).NotTo(HaveOccurred())
	for _, file := range bundle.File {
		files[file.Name], err = fs.ReadFile(bundle, file.Name)
		o.Expect(err).NotTo(HaveOccurred())
	}
	return files
}
