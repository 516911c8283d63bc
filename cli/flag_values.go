package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/streamserde/streamserde/internal/config"
	"github.com/streamserde/streamserde/internal/support/show"
	"github.com/streamserde/streamserde/internal/support/suggest"
)

// A checkedValue is a flag whose text is read only once all the flags are in, so that
// their mistakes are reported together.
type checkedValue struct {
	text string
	read func(text string) error
}

func (v *checkedValue) String() string { return v.text }
func (*checkedValue) Type() string     { return "string" }

func (v *checkedValue) Set(text string) error {
	v.text = text
	return nil
}

// expected is the error for an invalid flag value. It describes the valid ones.
type expected string

func (e expected) Error() string { return "expected " + string(e) }

// checkedFlag adds a flag. Read is called with its value, or with the default if that is not empty.
func checkedFlag(cmd *cobra.Command, name, byDefault, usage string, read func(text string) error) {
	cmd.Flags().Var(&checkedValue{byDefault, read}, name, usage)
}

// choiceFlag adds a flag that takes one of a few words, in any letter case. What into
// holds is the default.
func choiceFlag(cmd *cobra.Command, into *string, name, usage string, choices ...string) {
	list := show.OneOf(choices)
	checkedFlag(cmd, name, *into, usage+": "+list, func(text string) error {
		if *into = strings.ToLower(text); !slices.Contains(choices, *into) {
			return expected(list)
		}
		return nil
	})
	completeWords(cmd, name, choices...)
}

// topicFlag adds a flag that takes a topic's name.
func topicFlag(cmd *cobra.Command, into *string, name, usage string) {
	checkedFlag(cmd, name, "", usage, func(text string) (err error) {
		*into, err = config.ParseTopic(text)
		return err
	})
	completeFromConfig(cmd, name, topicNames)
}

// fileFlag adds a flag that takes a file's name.
func fileFlag(cmd *cobra.Command, into *string, name, short, usage string) {
	cmd.Flags().StringVarP(into, name, short, "", usage)
	complete(cmd, name, anyFile)
}

const excludesAnnotation = "streamserde_excludes"

// exclude says that two flags cannot be given together.
func exclude(cmd *cobra.Command, a, b string) {
	cmd.MarkFlagsMutuallyExclusive(a, b) // for completion; readFlags reports the error
	annotations := cmd.Flag(a).Annotations
	annotations[excludesAnnotation] = append(annotations[excludesAnnotation], b)
}

// readFlags reads the checked values, and finds the mistakes that any command's flags can have.
func readFlags(flags *pflag.FlagSet) error {
	var problems []error
	flags.VisitAll(func(flag *pflag.Flag) {
		text := flag.Value.String()
		if flag.Changed && text == "" { // an unset shell variable must not quietly turn a flag off
			problems = append(problems, fmt.Errorf("--%s is empty; give it a value, or leave it out", flag.Name))
		} else if value, isChecked := flag.Value.(*checkedValue); isChecked && text != "" {
			problems = append(problems, aboutFlag(flag.Name, text, value.read(text)))
		}
		for _, other := range flag.Annotations[excludesAnnotation] {
			if flag.Changed && flags.Changed(other) {
				problems = append(problems, fmt.Errorf("--%s and --%s do not go together; choose one", flag.Name, other))
			}
		}
	})
	return errors.Join(problems...)
}

func aboutFlag(name, text string, err error) error {
	if form, ok := errors.AsType[expected](err); ok {
		return fmt.Errorf("--%s is %s, not %q", name, string(form), text)
	} else if err != nil {
		return fmt.Errorf("--%s: %w", name, err)
	}
	return nil
}

// forms describes the values that each of pflag's types accepts.
var forms = map[string]expected{
	"bool": "true or false", "int": "a whole number", "int32": "a whole number", "float64": "a number",
	"int32Slice": "a comma-separated list of whole numbers", "stringSlice": "a comma-separated list",
}

// explainFlagError rewrites pflag's errors to match those of readFlags.
func explainFlagError(cmd *cobra.Command, err error) error {
	if invalid, ok := errors.AsType[*pflag.InvalidValueError](err); ok {
		if form, isKnown := forms[invalid.GetFlag().Value.Type()]; isKnown {
			return aboutFlag(invalid.GetFlag().Name, invalid.GetValue(), form)
		}
	}
	if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok {
		var names []string
		cmd.Flags().VisitAll(func(flag *pflag.Flag) { names = append(names, flag.Name) })
		if meant, isTypo := suggest.Closest(unknown.GetSpecifiedName(), names); isTypo {
			return fmt.Errorf("%w; did you mean --%s?", err, meant)
		}
	}
	return err
}
