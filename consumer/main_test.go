package consumer_test

import (
	"testing"

	"github.com/streamserde/streamserde/internal/testkit/kafkatest"
)

func TestMain(m *testing.M) {
	kafkatest.RunManyAtOnce()
	m.Run()
}
