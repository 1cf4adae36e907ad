package printer

import (
	"strings"
	"testing"
	"testing/synctest"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"
)

func TestControlCharactersStayText(t *testing.T) {
	g, text := NewWithT(t), "é\x1b[2J\r\n\t\x7f\u009b\u202e"
	g.Expect(Safe(text + "\xff")).To(Equal(`é\x1b[2J\r\n\t\x7f\u009b\u202e` + "\ufffd"))

	var asJSON, asYAML strings.Builder
	g.Expect(JSON(&asJSON, text)).To(Succeed())
	g.Expect(YAML(&asYAML, text)).To(Succeed())
	for _, document := range []string{asJSON.String(), asYAML.String()} {
		var read string
		g.Expect(yaml.Unmarshal([]byte(document), &read)).To(Succeed())
		g.Expect(read).To(Equal(text))
		g.Expect(strings.ContainsAny(document, "\x1b\r\x7f\u009b")).To(BeFalse(), "%q", document)
	}
}

func TestNearest(t *testing.T) {
	for typed, want := range map[string]string{"wkii": "wiki", "Orders": "orders", "ordrs": "orders", "bill": "billing-eu", "zebra": ""} {
		NewWithT(t).Expect(Nearest(typed, []string{"wiki", "orders", "billing-eu"})).To(Equal(want), typed)
	}
}

func TestATerminalsMeterIsRedrawnAndThenWiped(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out strings.Builder
		progress := NewProgress(&out, true)
		progress.Bytes(10, 40)
		progress.Bytes(20, 40)
		progress.Step("done")
		NewWithT(t).Expect(strings.Split(out.String(), "\r")).To(Equal([]string{
			"", " 0:00 [=====               ] 10 B of 40 B (25%)", " 0:00 [==========          ] 20 B of 40 B (50%)", strings.Repeat(" ", 47), " 0:00 done\n",
		}))
	})
}
