package printer_test

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/lifeboat-dr/lifeboat/hub/internal/cli/printer"
)

func TestACellStaysText(t *testing.T) {
	g := NewWithT(t)
	var sheet strings.Builder
	g.Expect(printer.CSV(&sheet, [][]string{{"=1+1", " @A1", "-2", "a-b", "", "say \"x\", then\n=y"}})).To(Succeed())
	g.Expect(sheet.String()).To(Equal(`'=1+1,' @A1,'-2,a-b,,"say ""x"", then\n=y"` + "\n"))
}
