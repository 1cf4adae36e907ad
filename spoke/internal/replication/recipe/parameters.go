package recipe

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/google/shlex"
	"k8s.io/apimachinery/pkg/util/sets"
)

var (
	reference = regexp.MustCompile(`\$\{([\w.-]+)\}|\$([A-Za-z_]\w*)`)
	// plainText is what a shell takes for one word, inside quotes or not.
	plainText  = regexp.MustCompile(`^[\w@%+=:,./-]*$`)
	scriptFlag = regexp.MustCompile(`^-[a-z]*c[a-z]*$`)
	shells     = []string{"sh", "bash", "ash", "dash", "ksh", "zsh", "su", "runuser"}
)

// parameters fills in recipeParameters. A value is only ever text: it can't add a field, an argument or a command.
type parameters struct {
	values map[string][]string
	used   sets.Set[string]
}

func newParameters(values map[string][]string) *parameters {
	return &parameters{values: values, used: sets.New[string]()}
}

func nameIn(text string) string {
	match := reference.FindStringSubmatch(text)
	return cmp.Or(match[1], match[2])
}

// expandTree leaves out commands and conditions, which are filled in once they are parsed.
func (p *parameters) expandTree(tree any) (any, error) {
	switch node := tree.(type) {
	case string:
		return p.expand(node)
	case []any:
		return p.expandList(node)
	case map[string]any:
		expanded := map[string]any{}
		parsedLater := node["name"] != nil && (node["command"] != nil || node["condition"] != nil)
		for _, key := range slices.Sorted(maps.Keys(node)) {
			name, err := p.expand(key)
			if expanded[name] = node[key]; err == nil && (!parsedLater || (key != "command" && key != "condition")) {
				expanded[name], err = p.expandTree(node[key])
			}
			if err != nil {
				return nil, err
			}
		}
		return expanded, nil
	default:
		return tree, nil
	}
}

func (p *parameters) expandList(list []any) (expanded []any, _ error) {
	for _, item := range list {
		if item == nil {
			return nil, errors.New("a list has an empty entry: remove it")
		}
		text, _ := item.(string)
		if values := p.all(text); len(values) > 0 {
			for _, value := range values {
				expanded = append(expanded, value)
			}
			continue
		}
		one, err := p.expandTree(item)
		if err != nil {
			return nil, err
		}
		expanded = append(expanded, one)
	}
	return expanded, nil
}

// all returns the values of the parameter that the whole text refers to, if any.
func (p *parameters) all(text string) []string {
	if text == "" || reference.FindString(text) != text {
		return nil
	}
	p.used.Insert(nameIn(text))
	return p.values[nameIn(text)]
}

func (p *parameters) expand(text string) (string, error) {
	return p.replace(text, func(name string, values []string) error {
		if len(values) == 0 {
			return fmt.Errorf("it uses the parameter %s: give that a value in spec.kubeObjectProtection.recipeParameters", name)
		}
		return nil
	})
}

// replace leaves a reference without a value as it is, if check allows that.
func (p *parameters) replace(text string, check func(name string, values []string) error) (_ string, err error) {
	text = reference.ReplaceAllStringFunc(text, func(found string) string {
		name := nameIn(found)
		values := p.values[name]
		p.used.Insert(name)
		if err = cmp.Or(err, check(name, values)); len(values) > 1 {
			err = cmp.Or(err, fmt.Errorf("the parameter %s has %d values: give it one, or use it only as a whole list entry or argument", name, len(values)))
		}
		if len(values) == 0 {
			return found
		}
		return values[0]
	})
	return text, err
}

// command splits a command into its arguments before it fills them in. A $NAME that is no parameter is left to the pod's shell.
func (p *parameters) command(text string) (expanded []string, _ error) {
	words, err := split(text)
	if err != nil {
		return nil, err
	}
	var shell, script bool
	for _, argument := range words {
		// Only the first operand after a shell's -c is a script.
		isScript := script && !strings.HasPrefix(argument, "-")
		values := p.all(argument)
		if isScript || len(values) == 0 {
			one, err := p.replace(argument, func(name string, values []string) error {
				if isScript && len(values) > 0 && !plainText.MatchString(values[0]) {
					return fmt.Errorf(`a shell would read the parameter %s as code: pass it as an argument, as in sh -c 'echo "$1"' sh ${%[1]s}`, name)
				}
				return nil
			})
			if values = []string{one}; err != nil {
				return nil, err
			}
		}
		expanded = append(expanded, values...)
		shell = shell || slices.Contains(shells, path.Base(values[0]))
		script = !isScript && (script || shell && scriptFlag.MatchString(values[0]))
	}
	return expanded, nil
}

func split(command string) (words []string, err error) {
	command = strings.TrimSpace(strings.ReplaceAll(command, "\r\n", "\n"))
	if rest, list := strings.CutPrefix(command, "["); list && strings.HasPrefix(strings.TrimSpace(rest), `"`) {
		err = json.Unmarshal([]byte(command), &words)
	} else {
		words, err = shlex.Split(command)
	}
	if err == nil && len(words) == 0 {
		err = errors.New("it is empty")
	}
	if err != nil {
		return nil, fmt.Errorf("its command can't be read (%w): write words with a shell's quoting, or a JSON list", err)
	}
	return words, nil
}

// unused finds a misspelt parameter, which a command would otherwise silently go without.
func (p *parameters) unused() error {
	for _, name := range slices.Sorted(maps.Keys(p.values)) {
		if !p.used.Has(name) {
			return fmt.Errorf("it does not use the parameter %.80q: correct or remove that in spec.kubeObjectProtection.recipeParameters", name)
		}
	}
	return nil
}
