package dev.convene.interop.release;

import dev.convene.interop.fixture.Sandbox;
import java.util.ArrayList;
import java.util.List;

/** Ends each kind of command in each way that the manual gives a status for. */
final class ExitStatuses {
  /** The stand-in for scontrol tells of an allocation that has a minute left. */
  private static final String CASES =
      """
      run: success | convene -n 1 true
      run: a rank exits with 3 | convene -n 1 sh -c 'exit 3'
      run: a rank dies of SIGUSR1 | convene -n 1 sh -c 'kill -USR1 $$'
      run: --timeout | convene -n 1 --timeout 10ms sleep 60
      run: bad usage | convene --no-such-option true
      run: not executable | convene -n 1 /etc/passwd
      run: not found | convene -n 1 ./missing
      run: SIGTERM | convene -n 1 sh -c 'kill -TERM $PPID; exec sleep 60'
      run: SIGINT | convene -n 1 sh -c 'kill -INT $PPID; exec sleep 60'
      run: closed stdout | convene -n 1 yes | true
      batch: success | echo true | convene batch -n 1 -
      batch: a job fails | echo 'sh -c "exit 3"' | convene batch -n 1 -
      batch: --halt | yes false | convene batch -n 1 --halt 1 - || exit ${PIPESTATUS[1]}
      batch: a bad line in a file | echo --no-such-option >bad; convene batch bad
      batch: --stop-before | echo true | PATH=$PWD:$PATH SLURM_JOB_ID=1 convene batch --starter ssh --stop-before 2m -
      doctor: a problem | convene doctor ./missing
      pool serve: end of stdin | convene pool serve
      pool start: success | convene pool start p
      pool wait: the job exits with 3 | convene pool wait "$(convene --pool p --detach -n 1 sh -c 'exit 3')"
      pool stop: success | convene pool stop p
      pool stop: no such pool | convene pool stop p
      why: no such job | convene why p.1
      """;

  private ExitStatuses() {}

  /** Each case with its status. */
  static List<String> of(Sandbox sandbox) {
    sandbox.writeProgram(
        "scontrol",
        "#!/bin/sh\necho 'JobId=1 \n RunTime=00:59:00 TimeLimit=01:00:00 TimeMin=N/A'\n");
    List<String> lines = new ArrayList<>();
    for (String each : CASES.lines().toList()) {
      String[] parts = each.split(" \\| ", 2);
      lines.add(parts[0] + " = " + sandbox.shell(parts[1]).run().status());
    }
    return lines;
  }
}
