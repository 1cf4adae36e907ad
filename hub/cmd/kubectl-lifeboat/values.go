package main

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
)

// selectorFlag is a label selector as kubectl spells it. It is nil until it is set.
type selectorFlag struct{ *metav1.LabelSelector }

func (f *selectorFlag) String() string { return "" }

func (f *selectorFlag) Type() string { return "selector" }

func (f *selectorFlag) Set(text string) error {
	requirements, err := labels.ParseToRequirements(text)
	if err != nil {
		return err
	}
	// The API has no operator for "!=".
	parts := make([]string, len(requirements))
	for i, requirement := range requirements {
		if parts[i] = requirement.String(); requirement.Operator() == "!=" {
			parts[i] = fmt.Sprintf("%s notin (%s)", requirement.Key(), requirement.ValuesUnsorted()[0])
		}
	}
	f.LabelSelector, err = metav1.ParseToLabelSelector(strings.Join(parts, ","))
	return err
}

func (f *selectorFlag) orAll() metav1.LabelSelector {
	return *cmp.Or(f.LabelSelector, &metav1.LabelSelector{})
}

// durationFlag sets a field of the API, which has no fractions. For a time.Duration, use package durationflag.
type durationFlag struct{ field **lifeboatv1.Duration }

func (f durationFlag) String() string { return "" }

func (f durationFlag) Type() string { return "duration" }

func (f durationFlag) Set(text string) error {
	length, err := lifeboatv1.ParseDuration(text)
	switch {
	case err != nil:
		return err
	case length < time.Second || length > 36500*lifeboatv1.Day:
		return errors.New("give from a second to 100 years, as in 90s, 15m, 35d or 2w")
	case length%lifeboatv1.Day == 0:
		text = fmt.Sprintf("%dd", length/lifeboatv1.Day)
	default:
		text = length.Truncate(time.Second).String()
	}
	*f.field = new(lifeboatv1.Duration(text))
	return nil
}

// kubectlDuration is a flag of kubectl's, which holds a Go duration or a number of seconds as text.
type kubectlDuration struct{ pflag.Value }

func allowDays(flag *pflag.Flag) { flag.Value = kubectlDuration{flag.Value} }

func (f kubectlDuration) Set(text string) error {
	if strings.Trim(text, "0123456789") == "" {
		return f.Value.Set(text)
	}
	length, err := lifeboatv1.ParseDuration(text)
	if err != nil {
		return err
	}
	return f.Value.Set(length.String())
}

// filterFlags pick the objects of a backup or a restore.
type filterFlags struct {
	filter   lifeboatv1.Filter
	selector selectorFlag
}

func (f *filterFlags) bind(command *cobra.Command) {
	patterns := func(field *lifeboatv1.Patterns, name, usage string) {
		command.Flags().StringSliceVar((*[]string)(field), name, nil, usage)
	}
	patterns(&f.filter.IncludedNamespaces, "namespaces", "The namespaces to take, as names or patterns (default: all within reach)")
	patterns(&f.filter.ExcludedNamespaces, "exclude-namespaces", "The namespaces to leave out")
	patterns(&f.filter.IncludedKinds, "kinds", "The kinds to take (default: all)")
	patterns(&f.filter.ExcludedKinds, "exclude-kinds", "The kinds to leave out")
	command.Flags().VarP(&f.selector, "selector", "l", "Take only the objects with these labels")
}

func (f *filterFlags) value() lifeboatv1.Filter {
	filter := f.filter
	filter.LabelSelector = f.selector.LabelSelector
	return filter
}
