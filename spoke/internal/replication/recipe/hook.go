package recipe

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"
)

const (
	// defaultTimeout is Ramen's, in seconds, although its API's comment says 30.
	defaultTimeout = 300
	maxTimeout     = 24 * 60 * 60
)

// verb is what an action does.
type verb string

const (
	verbExec  verb = "exec"
	verbCheck verb = "check"
	verbDown  verb = "down"
	verbUp    verb = "up"
	verbSync  verb = "sync"
)

// target is what a hook acts on: the objects that have the labels, and those that have the name.
type target struct {
	namespace, resource string
	labels              labels.Selector
	names               *regexp.Regexp
	singlePod, optional bool
}

// action is one operation or check of a hook.
type action struct {
	*target
	// name is HOOK/OPERATION.
	name      string
	verb      verb
	timeout   time.Duration
	essential bool
	// continues means that its failure is none of the workflow's.
	continues bool

	container string
	command   []string
	inverse   *action

	holds     condition
	condition string
}

func (p *parser) parseHooks(hooks []hookSpec) error {
	for _, hook := range hooks {
		if err := p.parseHook(hook); err != nil {
			return fmt.Errorf("hook %s: %w", hook.Name, err)
		}
	}
	for _, hook := range hooks {
		for _, op := range hook.Ops {
			if op.InverseOp == "" {
				continue
			}
			name := strings.TrimPrefix(op.InverseOp, "/")
			if !strings.Contains(name, "/") {
				name = hook.Name + "/" + name
			}
			inverse := p.actions[name]
			if inverse == nil || inverse.verb != verbExec {
				return fmt.Errorf("hook %s/%s: its inverseOp %q is no operation of an exec hook: correct it", hook.Name, op.Name, op.InverseOp)
			}
			p.actions[hook.Name+"/"+op.Name].inverse = inverse
		}
	}
	return nil
}

func (p *parser) parseHook(hook hookSpec) error {
	on, err := p.parseTarget(hook)
	if err != nil {
		return err
	}
	add := func(name, onError string, seconds int, a action) error {
		onError, seconds = word(cmp.Or(onError, hook.OnError, "fail")), cmp.Or(seconds, hook.Timeout, defaultTimeout)
		switch {
		case onError != "fail" && onError != "continue":
			return fmt.Errorf("%s: its onError is %.40q: write fail or continue", name, onError)
		case seconds < 0 || seconds > maxTimeout:
			return fmt.Errorf("%s: its timeout is %d: write the seconds, up to %d", name, seconds, maxTimeout)
		}
		a.target, a.name, a.essential = on, hook.Name+"/"+name, ptr.Deref(hook.Essential, true)
		a.continues, a.timeout = onError == "continue", time.Duration(seconds)*time.Second
		p.actions[a.name] = &a
		return nil
	}
	switch {
	case len(hook.Ops) > 0 && hook.Type != "exec":
		return unsupported("ops in a hook of type " + hook.Type)
	case len(hook.Chks) > 0 && hook.Type != "check":
		return unsupported("chks in a hook of type " + hook.Type)
	case hook.Type == "scale":
		return cmp.Or(add("down", "", 0, action{verb: verbDown}), add("up", "", 0, action{verb: verbUp}), add("sync", "", 0, action{verb: verbSync}))
	}
	for _, op := range hook.Ops {
		command, err := p.parameters.command(op.Command)
		if err != nil {
			return fmt.Errorf("%s: %w", op.Name, err)
		}
		if err := add(op.Name, op.OnError, op.Timeout, action{verb: verbExec, container: op.Container, command: command}); err != nil {
			return err
		}
	}
	for _, check := range hook.Chks {
		holds, err := parseCondition(check.Condition, p.parameters)
		if err != nil {
			return fmt.Errorf("%s: %w", check.Name, err)
		}
		if err := add(check.Name, check.OnError, check.Timeout, action{verb: verbCheck, holds: holds, condition: strings.TrimSpace(check.Condition)}); err != nil {
			return err
		}
	}
	return nil
}

func (p *parser) parseTarget(hook hookSpec) (*target, error) {
	on := &target{
		namespace: cmp.Or(word(hook.Namespace), p.application.Namespaces()[0]), resource: cmp.Or(word(hook.SelectResource), "pod"),
		singlePod: hook.SinglePodOnly, optional: hook.SkipHookIfNotPresent,
	}
	allowed, known := map[string][]string{
		"exec": {"pod", "deployment", "statefulset", "daemonset"}, "scale": {"deployment", "statefulset"}, "check": nil,
	}[hook.Type]
	switch {
	case !known:
		return nil, fmt.Errorf("the type %q is not supported: use exec, scale or check", hook.Type)
	case allowed != nil && !slices.Contains(allowed, strings.TrimSuffix(on.resource, "s")):
		return nil, fmt.Errorf("selectResource %q is not supported for the type %s: use %s", on.resource, hook.Type, strings.Join(allowed, " or "))
	case hook.SinglePodOnly && hook.Type != "exec":
		return nil, unsupported("singlePodOnly in a hook of type " + hook.Type)
	case hook.LabelSelector == nil && hook.NameSelector == "":
		return nil, errors.New("it selects nothing: give it a labelSelector or a nameSelector")
	case hook.Namespace == "" && len(p.application.Namespaces()) > 1:
		return nil, errors.New("the application has several namespaces: name the hook's")
	}
	var labelsErr, namesErr error
	on.labels, labelsErr = parseLabels(hook.LabelSelector)
	on.names, namesErr = parseNames(strings.TrimSpace(hook.NameSelector))
	return on, cmp.Or(p.checkNamespace(on.namespace), labelsErr, namesErr)
}
