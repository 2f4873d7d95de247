package checks

import (
	"testing"

	"github.com/mooring-project/mooring/internal/leaktest"
)

func TestMain(m *testing.M) { leaktest.Main(m) }
