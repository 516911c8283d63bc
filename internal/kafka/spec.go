package kafka

import (
	"math"
	"slices"
	"strconv"
)

const (
	// deadLetterHeaderBytes is what a created dead-letter topic takes beyond its source's
	// size limit, for the headers that say what went wrong.
	deadLetterHeaderBytes = 16 << 10
	// unlimited is Kafka's value for a retention that has no limit.
	unlimited = "-1"
)

// topicSettings holds a topic's configuration, by Kafka's names.
type topicSettings map[string]string

// A topicSpec describes a topic to create.
type topicSpec struct {
	name       string
	partitions int32
	like       []*Topic // it is replicated as safely as each of these
	required   topicSettings
	optional   []optionalSetting
}

// An optionalSetting is something that a cluster may refuse, at no risk to the topic's messages.
type optionalSetting struct {
	choices     []topicSettings // the best first
	consequence string          // for the warning if all are refused
}

func newTopicSpec(name string, partitions int32, like []*Topic) *topicSpec {
	return &topicSpec{name: name, partitions: partitions, like: like, required: topicSettings{cleanupPolicy: "delete", timestampType: "CreateTime"}}
}

// specFor describes the topic that the routes lead to. Where they come from several
// sources, the most generous setting wins.
func specFor(name string, routes []Route, topics Topics) *topicSpec {
	s := newTopicSpec(name, 0, nil)
	// Only a topic that mirrors its one source is compacted. In any other, rows that the
	// source keeps apart could share a key, and compaction would drop one.
	first := routes[0]
	compact := len(routes) == 1 && topics[first.From].Compacted() && !first.DeadLetters && !first.Rekeyed && !first.Split && !first.Shared

	// There is no bound on how much larger rows are than their input, so any limit on bytes
	// could delete them before the source deletes that input.
	s.required[retentionBytes] = unlimited
	for _, r := range routes {
		source := topics[r.From]
		s.like = append(s.like, source)
		s.partitions = max(s.partitions, source.Partitions)
		s.required.raise(maxMessageBytes, int64(source.MaxMessageBytes()))

		// Retention goes by a message's timestamp, and that of a column may be of any age.
		if r.DeadLetters || r.Restamped || !source.expires() && !compact {
			s.required[retentionMillis] = unlimited
		}
		copied := []string{retentionMillis}
		if compact {
			s.required[cleanupPolicy] = source.settings[cleanupPolicy]
			copied = append(copied, deleteRetention, compactionLag)
		}
		if source.overridden[timestampAfterMax] { // otherwise the copied timestamps could be refused
			copied = append(copied, timestampAfterMax)
		}
		for _, setting := range copied {
			if n, ok := source.settings.number(setting); ok {
				s.required.raise(setting, n)
			}
		}
	}
	if first.DeadLetters {
		size, _ := s.required.number(maxMessageBytes)
		s.optional = append(s.optional, optionalSetting{
			choices:     []topicSettings{{maxMessageBytes: strconv.FormatInt(min(size+deadLetterHeaderBytes, math.MaxInt32), 10)}},
			consequence: "the dead letters of the largest messages will be cut",
		})
	}
	tiered := slices.IndexFunc(s.like, func(t *Topic) bool { return t.settings[tieredStorage] == "true" })
	if tiered >= 0 && !compact { // Kafka tiers no compacted topic
		s.optional = append(s.optional, tieredStorageOf(s.like[tiered]))
	}
	return s
}

func tieredStorageOf(source *Topic) optionalSetting {
	tiering := topicSettings{tieredStorage: "true"}
	for _, setting := range []string{localMillis, localBytes} {
		if source.overridden[setting] {
			tiering[setting] = source.settings[setting]
		}
	}
	return optionalSetting{
		choices:     []topicSettings{tiering, {tieredStorage: "true"}},
		consequence: "unlike its source, the topic will keep all its messages on the brokers' disks",
	}
}

// addToDefaults adds what the spec needs beyond the cluster's defaults, and returns the number of
// replicas to ask for, or -1 for the default. It lowers no default, and repeats none,
// since a managed cluster may refuse any value for a setting that it controls.
func (s *topicSpec) addToDefaults(defaults *Topic) (replicas int16) {
	replicas = -1
	defaultInSync, _ := defaults.settings.number(minInSync)
	for _, t := range s.like {
		if t.replicas > max(defaults.replicas, 1) {
			replicas = max(replicas, t.replicas)
		}
		inSync, _ := t.settings.number(minInSync)
		if inSync = min(inSync, int64(t.replicas)); inSync > max(defaultInSync, 1) {
			s.required.raise(minInSync, inSync)
		}
		if t.settings[uncleanElection] == "false" && defaults.settings[uncleanElection] == "true" {
			s.required[uncleanElection] = "false"
		}
	}
	if age, ok := defaults.settings.number(timestampBeforeMax); ok && age < math.MaxInt64 {
		s.optional = append(s.optional, optionalSetting{
			choices:     []topicSettings{{timestampBeforeMax: strconv.FormatInt(math.MaxInt64, 10)}},
			consequence: "the topic will refuse messages with old timestamps",
		})
	}
	return replicas
}

func (s topicSettings) number(setting string) (int64, bool) {
	n, err := strconv.ParseInt(s[setting], 10, 64)
	return n, err == nil
}

// raise makes a setting at least n.
func (s topicSettings) raise(setting string, n int64) {
	if old, ok := s.number(setting); !ok || isLess(old, n) {
		s[setting] = strconv.FormatInt(n, 10)
	}
}

// isLess compares two values of a setting, where one below zero means no limit.
func isLess(a, b int64) bool { return a >= 0 && (b < 0 || a < b) }
