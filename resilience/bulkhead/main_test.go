package bulkhead_test

import (
	"testing"

	"github.com/faultshop/faultshop/internal/testenv"
)

func TestMain(m *testing.M) { testenv.RunSeeded(m) }
