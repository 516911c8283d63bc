package cli

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/streamserde/streamserde/internal/testkit/kafkatest"
	"github.com/streamserde/streamserde/internal/testkit/securitytest"
)

func TestCommandsOnASecuredCluster(t *testing.T) {
	t.Parallel()
	describeOnly := kfake.ACL{Resource: kmsg.ACLResourceTypeTopic, Name: "*", Pattern: kmsg.ACLResourcePatternTypeLiteral, Operation: kmsg.ACLOperationDescribe, Allow: true}
	cluster := kafkatest.Start(t, kfake.SeedTopics(1, "in"), kfake.EnableSASL(), kfake.EnableACLs(),
		kfake.Superuser("PLAIN", "admin", "s3cret"), kfake.User("PLAIN", "guest", "s3cret", describeOnly))
	brokers := " --brokers=" + cluster.ListenAddrs()[0]
	config := securitytest.File(t, `
kafka:
  group: g
  delivery: exactly_once
  create_topics: ${CREATE:-true}
  session_timeout: ${SESSION:-45s}
  transaction_timeout: ${TRANSACTION:-30s}
  tls: ${TLS:-false}
  sasl: {mechanism: plain, username: "${LOGIN:-admin}", password: "${PASSWORD}"}
tables: {t: {columns: n int}}
pipelines: [{name: p, from: {topic: "${FROM:-in}", table: t}, to: {topic: out}}]
`)
	want := func(status int, env, command string, words ...string) {
		t.Helper()
		cmd := exec.CommandContext(t.Context(), "streamserde", append(strings.Fields(command), "-c", config)...)
		cmd.Env = append(append(os.Environ(), "PASSWORD=s3cret"), strings.Fields(env)...)
		output, err := cmd.CombinedOutput()
		if cmd.ProcessState.ExitCode() != status || strings.Contains(string(output), "s3cret") {
			t.Fatalf("%s %s: %v, want status %d and no secret:\n%s", env, command, err, status, output)
		}
		for _, word := range words {
			if !strings.Contains(string(output), word) {
				t.Errorf("%s %s does not say %q:\n%s", env, command, word, output)
			}
		}
	}

	for _, offline := range []string{"check", "describe", "decode", "encode"} {
		want(0, "PASSWORD=", offline)
	}
	want(2, "", "check --connect", "names no brokers")
	want(2, "", "check"+brokers, "only with --connect")
	want(0, "TLS=true PASSWORD=", "run --until-end --embedded=127.0.0.1:0")

	for _, command := range []string{"check --connect" + brokers, "run" + brokers} {
		want(1, "PASSWORD=", command, "credentials: the variable PASSWORD is empty or not set")
		want(1, "PASSWORD=not-s3cret", command, "refused the user name or password")
		want(1, "LOGIN=guest", command, "topic in; grant Read, DescribeConfigs", "topic out; grant ", "Create", "group g; grant Read", "start with g/; grant Write")
		want(1, "FROM=ni", command, "topic ni does not exist", "from.topic")
		want(1, "CREATE=false", command, "topic out does not exist", "create_topics")
	}
	want(1, "SESSION=3s TRANSACTION=20m", "check --connect"+brokers, "refuses kafka.session_timeout, 3s", "refuses kafka.transaction_timeout, 20m")
	want(0, "", "check --connect"+brokers, "SASL plain", "topic in.dlq does not exist; run would create it", "ready: 1 broker")
	if cluster.TopicInfo("out") != nil || cluster.GroupInfo("g") != nil {
		t.Error("the cluster has changed")
	}
	want(0, "", "run --until-end"+brokers, "created topic")
}

func TestAnOldBrokersWantOfIdempotentWriteIsNamed(t *testing.T) {
	r := newRegistryRig(t)
	r.Write("in", 0, "1")
	r.ControlKey(kmsg.InitProducerID.Int16(), func(req kmsg.Request) (kmsg.Response, error, bool) {
		r.KeepControl()
		answer := req.ResponseKind().(*kmsg.InitProducerIDResponse)
		answer.ErrorCode = kerr.ClusterAuthorizationFailed.Code
		return answer, nil, req.(*kmsg.InitProducerIDRequest).TransactionalID == nil
	})
	commands := [][]string{{"check", "--connect"}, {"run", "--until-end"}, {"load", "-t", "text", "--topic", "in", r.file("n.txt", "8\n")}}
	for _, command := range commands {
		r.want(1, "the cluster; grant IdempotentWrite", r.config(writesAvro, ""), command...)
	}
	r.delivery = "exactly_once" // which takes the permission on its transactional id instead
	for _, command := range commands {
		r.want(0, "", r.config(writesAvro, ""), command...)
	}
}

func TestCheckFailsOnAConfigThatRunRefuses(t *testing.T) {
	r := newRegistryRig(t)
	path := r.file("feeds.yaml", "tables: {t: {columns: n int}}\npipelines: [{name: p, from: {topic: in, table: t}, to: {topic: out}}]")
	r.want(1, "needs kafka.group", path, "check", "--connect", "--brokers", r.ListenAddrs()[0])
}
