package dev.convene.cli.batch;

import dev.convene.buffer.bytes.RawText;
import dev.convene.cli.options.CommandLine;
import dev.convene.cli.options.Option;
import dev.convene.cli.options.Setting;
import dev.convene.runtime.client.batch.Axis;
import dev.convene.runtime.client.batch.Placeholders;
import dev.convene.runtime.client.batch.Sweep;
import dev.convene.runtime.job.JobException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;

/** The sweep that a batch's {@code --each} and {@code --params} declare. */
final class SweepOptions {
  private SweepOptions() {}

  static Sweep of(CommandLine batch, Consumer<String> warn) throws JobException {
    List<Axis> axes = new ArrayList<>();
    for (Setting setting : batch.all().all(Option.EACH, Option.PARAMETERS)) {
      if (setting.option() == Option.EACH) {
        axes.add(Sweep.parseAxis(setting.flag(), setting.text()));
      } else {
        byte[] file = batch.caller().files().read(setting.path());
        axes.add(ParameterTable.read(setting.flag(), setting.path(), file, warn));
      }
    }
    Sweep sweep = Sweep.of(axes, sharedWords(batch));
    for (Setting setting : batch.programs().getFirst().own().list()) {
      if (!batch.isForEachJob(setting.option()) && setting.option() != Option.EACH) {
        for (String name : Placeholders.in(setting.values())) {
          if (sweep.declares(name)) {
            throw new JobException(
                "%s is for the batch as a whole, so it cannot hold %s"
                    .formatted(setting.flag(), braced(name)));
          }
        }
      }
    }
    return sweep;
  }

  /** The values of the options that the batch gives to every job. */
  static List<String> sharedWords(CommandLine batch) {
    return batch.optionsForEachJob().stream().flatMap(each -> each.values().stream()).toList();
  }

  static String braced(String name) {
    return RawText.quoted("{" + name + "}");
  }
}
