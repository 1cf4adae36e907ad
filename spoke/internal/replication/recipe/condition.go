package recipe

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"k8s.io/client-go/util/jsonpath"
)

// maxConditionBytes bounds the parser's recursion.
const maxConditionBytes = 4096

// condition is a check's test of one object.
type condition func(object map[string]any) bool

// operand is a field of the object, or a literal.
type operand struct {
	path    *jsonpath.JSONPath
	literal string
}

// conditionParser reads comparisons such as {$.spec.replicas} == {3}, joined by && or ||, with parentheses.
type conditionParser struct {
	rest       string
	parameters *parameters
}

func parseCondition(text string, parameters *parameters) (condition, error) {
	if len(text) > maxConditionBytes {
		return nil, fmt.Errorf("its condition is longer than %d bytes: split the check", maxConditionBytes)
	}
	p := &conditionParser{rest: text, parameters: parameters}
	holds, err := p.expression(false)
	if err == nil && strings.TrimSpace(p.rest) != "" {
		err = p.expected("&& or ||")
	}
	if err != nil {
		return nil, fmt.Errorf("its condition can't be read: %w", err)
	}
	return holds, nil
}

func (p *conditionParser) expected(what string) error {
	return fmt.Errorf("write %s at %.30q, as in {$.spec.replicas} == {1}", what, strings.TrimSpace(p.rest))
}

func (p *conditionParser) take(token string) (found bool) {
	p.rest, found = strings.CutPrefix(strings.TrimSpace(p.rest), token)
	return found
}

func (p *conditionParser) expression(afterAnd bool) (condition, error) {
	left, err := p.term()
	switch {
	case err != nil:
		return nil, err
	case p.take("&&"):
		right, err := p.expression(true)
		return func(object map[string]any) bool { return left(object) && right(object) }, err
	case !p.take("||"):
		return left, nil
	case afterAnd:
		// Ramen reads a && b || c as a && (b || c), which few would expect.
		return nil, errors.New("put parentheses where || follows &&")
	default:
		right, err := p.expression(false)
		return func(object map[string]any) bool { return left(object) || right(object) }, err
	}
}

func (p *conditionParser) term() (condition, error) {
	if p.take("(") {
		inner, err := p.expression(false)
		if err == nil && !p.take(")") {
			err = p.expected(")")
		}
		return inner, err
	}
	left, err := p.operand()
	if err != nil {
		return nil, err
	}
	for _, operator := range []string{"==", "!=", "<=", ">=", "<", ">"} {
		if p.take(operator) {
			right, err := p.operand()
			return func(object map[string]any) bool { return compare(object, left, operator, right) }, err
		}
	}
	return nil, p.expected("a comparison")
}

func (p *conditionParser) operand() (operand, error) {
	if !p.take("{") {
		return operand{}, p.expected("a value in braces")
	}
	depth := 1
	end := strings.IndexFunc(p.rest, func(r rune) bool {
		depth += map[rune]int{'{': 1, '}': -1}[r]
		return depth == 0
	})
	if end < 0 {
		return operand{}, p.expected("a closing brace")
	}
	written := strings.TrimSpace(p.rest[:end])
	p.rest = p.rest[end+1:]
	if strings.HasPrefix(written, "$.") || strings.HasPrefix(written, "$[") || strings.HasPrefix(written, ".") {
		text, err := p.parameters.expand(written)
		path := jsonpath.New("check").AllowMissingKeys(true)
		return operand{path: path}, cmp.Or(err, path.Parse("{"+text+"}"))
	}
	if last := len(written) - 1; last > 0 && written[0] == written[last] && (written[0] == '"' || written[0] == '\'') {
		written = written[1:last]
	}
	text, err := p.parameters.expand(written)
	return operand{literal: text}, err
}

func (o operand) value(object map[string]any) (text string, found bool) {
	if o.path == nil {
		return o.literal, true
	}
	results, err := o.path.FindResults(object)
	if err != nil || len(results) == 0 || len(results[0]) == 0 || !results[0][0].IsValid() || results[0][0].Interface() == nil {
		return "", false
	}
	return fmt.Sprint(results[0][0].Interface()), true
}

// compare is false if a field is missing. But Kubernetes leaves out a count of zero, so a missing field equals another field that is 0.
func compare(object map[string]any, left operand, operator string, right operand) bool {
	a, aFound := left.value(object)
	b, bFound := right.value(object)
	if !aFound || !bFound {
		if left.path == nil || right.path == nil || a+b != "0" {
			return false
		}
		a, b = "0", "0"
	}
	x, xErr := strconv.ParseFloat(a, 64)
	y, yErr := strconv.ParseFloat(b, 64)
	if xErr == nil && yErr == nil {
		return map[string]bool{"==": x == y, "!=": x != y, "<=": x <= y, ">=": x >= y, "<": x < y, ">": x > y}[operator]
	}
	equal := a == b || ((word(a) == "true" || word(a) == "false") && word(a) == word(b))
	return map[string]bool{"==": equal, "!=": !equal}[operator]
}
