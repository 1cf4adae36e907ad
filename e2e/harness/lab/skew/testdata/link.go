package main

import _ "github.com/lifeboat-dr/lifeboat/e2e/harness/lab/skew"
