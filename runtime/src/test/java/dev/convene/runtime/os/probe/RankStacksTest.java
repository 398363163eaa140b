package dev.convene.runtime.os.probe;

import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.runtime.core.inspect.StackFrame;
import org.junit.jupiter.api.Test;

class RankStacksTest {
  @Test
  void pythonFramesComeFromTheMainThreadAndNotFromTheCommandLine() {
    String dump =
        """
        Process 7: python -c
        Thread 7 (idle)
            quoted (text.py:1)
        Python v3.12.1 (/env/bin/python3.12)

        Thread 8 (idle): "loader"
            side (/a/t.py:2)
        Thread 7 (idle): "MainThread"
            wait (/env/lib/python3.12/threading.py:327)
            barrier (/env/lib/python3.12/site-packages/torch/distributed/c10d.py:9)
            fit (/env/lib/python3.12/site-packages/solver/fit.py:5)
            <module> (/a (copy)/t.py:4)
        Thread 9 (idle)
            side (/a/t.py:2)
        """;
    assertThat(PythonStacks.parse(dump.lines().toList(), 7))
        .containsExactly(
            new StackFrame("wait", "threading.py", 327, "", false),
            new StackFrame("barrier", "c10d.py", 9, "", false),
            new StackFrame("fit", "fit.py", 5, "", true),
            new StackFrame("<module>", "t.py", 4, "", true));
  }

  @Test
  void execIsAdvisedOnlyWhereItHelps() {
    assertThat(RankStacks.remedy("1", true)).contains("exec PROGRAM");
    assertThat(RankStacks.remedy("1", false)).doesNotContain("exec");
    assertThat(RankStacks.remedy("2", true)).endsWith("ptrace_scope is 2");
    assertThat(RankStacks.remedy("", true)).doesNotContain("yama");
  }
}
