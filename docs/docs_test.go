// Package docs tests the manual.
package docs

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

var (
	codeBlock   = regexp.MustCompile("(?s)```.*?```")
	link        = regexp.MustCompile(`\]\(([^)\s]+)\)`)
	heading     = regexp.MustCompile(`(?m)^#+ (.+)$`)
	notInAnchor = regexp.MustCompile(`[^\pL\pN _-]`)
)

// pages returns the paths of the manual's pages.
func pages(g Gomega) []string {
	var paths []string
	g.Expect(filepath.WalkDir(".", func(path string, _ fs.DirEntry, err error) error {
		if filepath.Ext(path) == ".md" {
			paths = append(paths, path)
		}
		return err
	})).To(Succeed())
	g.Expect(paths).NotTo(BeEmpty())
	return paths
}

// find returns the first group of each match in a page, outside its code blocks.
func find(g Gomega, page string, pattern *regexp.Regexp) []string {
	text, err := os.ReadFile(page)
	g.Expect(err).NotTo(HaveOccurred())
	var found []string
	for _, match := range pattern.FindAllSubmatch(codeBlock.ReplaceAll(text, nil), -1) {
		found = append(found, string(match[1]))
	}
	return found
}

// anchors returns the anchors that GitHub makes of a page's headings.
func anchors(g Gomega, page string) []string {
	headings := find(g, page, heading)
	for i, title := range headings {
		headings[i] = strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(title), ""), " ", "-")
	}
	return headings
}

func TestEveryRelativeLinkResolves(t *testing.T) {
	g := NewWithT(t)
	for _, page := range append(pages(g), "../README.md", "../CHANGELOG.md") {
		for _, target := range find(g, page, link) {
			if strings.Contains(target, "://") {
				continue
			}
			file, anchor, _ := strings.Cut(target, "#")
			path := page
			if file != "" {
				path = filepath.Join(filepath.Dir(page), file)
			}
			if _, err := os.Stat(path); err != nil {
				t.Errorf("%s links to %s: %v", page, target, err)
			} else if anchor != "" && !slices.Contains(anchors(g, path), anchor) {
				t.Errorf("%s links to %s, but that page has no such heading", page, target)
			}
		}
	}
}

func TestTheIndexListsEveryPage(t *testing.T) {
	g := NewWithT(t)
	listed := append(find(g, "README.md", link), "README.md")
	g.Expect(listed).To(ContainElements(pages(g)))
}
