// Package backups tests backups and restores through the shipped binaries, in one lab, as their users meet them.
//
// Tests run side by side in rounds, and those of a round share its outage. One of them runs alone with
//
//	go test ./e2e/suites/backups -run 'TestBackups//aDeletedNamespaceReturnsElsewhere'
//
// and -artifacts keeps the lab's logs.
//
// These stand for failures that users of other products have reported:
//
//	B1      aBackupRunsAfterTwentyHaveFailed
//	B2      backupsRunInTheOrderOfTheirCreation
//	B3      aBlockedScheduleSkipsItsTicks
//	B4      cancellingStopsTheMover
//	B5      aKilledUploadEndsOnce
//	B6      theLastGoodBackupOutlivesItsTTL
//	B7      anUnknownBucketBringsItsBackups
//	B8      theDataOutlivesTheNamespace
//	B9      cleaningWithoutCredentialsEndsOrSaysWhy
//	B10     theCurrentCleanPolicyHolds
//	B11     oneNameOnTwoClustersOverwritesNothing
//	B12     aSecretIsNotInTheBucket
//	B13     aWriteOnceStoreTakesBackups
//	B14-16  oneRestoreBringsWhatDependsOnOthers
//	B17     thePostHookFollowsAFailure, aKilledUploadEndsOnce
//	B18     aDeletedPVCGetsItsDataBack, aBlankPVCIsNotCalledRestored
//	B19     nothingStartsWithoutTheBucket, nothingStartsOnDamagedData
//	B20     ownersThatCannotBeSetAreNamed
package backups
