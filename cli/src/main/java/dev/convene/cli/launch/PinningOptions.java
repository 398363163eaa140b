package dev.convene.cli.launch;

import dev.convene.cli.options.CommandLine;
import dev.convene.cli.options.Option;
import dev.convene.cli.options.Setting;
import dev.convene.runtime.job.App;
import dev.convene.runtime.job.Binding;
import dev.convene.runtime.job.Environment;
import dev.convene.runtime.job.HostEntry;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.JobSpec;
import dev.convene.runtime.job.Layout;
import dev.convene.runtime.job.options.JobOptions;
import dev.convene.runtime.plan.dialect.DialectRules;
import dev.convene.runtime.plan.dialect.LayoutOptions;
import dev.convene.runtime.plan.pinning.Pinning;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Turns Intel MPI's pinning variables into a job's binding. It reads them from each program's
 * environment, so {@code -genv}, {@code -env} and {@code -x} set them too. {@code -binding}
 * overrides them one by one, and any other binding overrides them all.
 */
final class PinningOptions {
  private final CommandLine line;
  private final boolean byDefault;
  private final Consumer<String> warn;
  private final Set<String> told = new HashSet<>();

  private PinningOptions(CommandLine line, boolean byDefault, Consumer<String> warn) {
    this.byDefault = byDefault;
    this.line = line;
    this.warn = warn;
  }

  /** The job with its pinning. A job that asks for none is returned as it is. */
  static JobSpec apply(CommandLine line, JobSpec spec, Consumer<String> warn) throws JobException {
    boolean asked = spec.layout().binding() instanceof Binding.Pinned || pinsByDefault(line, spec);
    for (App app : spec.apps()) {
      for (String name : Pinning.VARIABLES) {
        asked |= value(app.environment(), name) != null;
      }
      for (HostEntry host : app.hosts()) {
        asked |= host.binding().orElse(null) instanceof Binding.Pinned;
      }
    }
    return asked ? new PinningOptions(line, pinsByDefault(line, spec), warn).pin(spec) : spec;
  }

  /**
   * The jobs of a pool share its hosts, so they are pinned only when they ask for it. So are ranks
   * that belong near their GPUs.
   */
  private static boolean pinsByDefault(CommandLine line, JobSpec spec) {
    return line.dialect().has(DialectRules.Trait.PINS)
        && !line.all().has(Option.POOL)
        && !JobOptions.of(spec).takesGpus();
  }

  private JobSpec pin(JobSpec spec) throws JobException {
    Layout layout = spec.layout();
    Optional<Setting> rival =
        JobOptions.of(spec).auto() && layout.binding() instanceof Binding.Implied
            ? line.all().last(Option.MAP_BY)
            : rival(layout);
    Binding first = null;
    Map<String, Binding> byHost = new HashMap<>();
    List<App> apps = new ArrayList<>();
    for (App app : spec.apps()) {
      Environment environment = withVariablesOfNeighbours(app, spec);
      Binding own =
          rival.isPresent() && !yields(rival.get(), environment)
              ? overridden(environment, layout.binding(), rival.get())
              : binding(environment, layout.binding());
      first = first == null ? own : first;
      boolean followed = own.equals(first) || !app.hosts().isEmpty();
      List<HostEntry> hosts = new ArrayList<>();
      for (HostEntry host : app.hosts()) {
        followed &= byHost.computeIfAbsent(host.name(), name -> own).equals(own);
        Binding given = host.binding().orElse(null);
        if (given instanceof Binding.Pinned) {
          hosts.add(bound(host, binding(environment, given)));
        } else {
          hosts.add(given != null || own.equals(first) ? host : bound(host, own));
        }
      }
      if (!followed) {
        tell(
            "the pinning of program "
                + (apps.size() + 1)
                + " is ignored on hosts that it shares with an earlier one: all ranks of a host have one pinning");
      }
      apps.add(app.hosts(hosts));
    }
    JobSpec pinned = spec.apps(apps);
    return first == null ? pinned : pinned.layout(with(layout, first));
  }

  /** As in Intel MPI, a variable that one program sets holds for the others on the same hosts. */
  private static Environment withVariablesOfNeighbours(App app, JobSpec spec) {
    Environment own = app.environment();
    Map<String, String> chosen = new LinkedHashMap<>(own.chosen());
    for (App other : spec.apps()) {
      for (String name : Pinning.VARIABLES) {
        String value = other.environment().chosen().get(name);
        if (value != null && other.hosts().equals(app.hosts())) {
          chosen.putIfAbsent(name, value);
        }
      }
    }
    return new Environment(own.inherited(), chosen, own.withheld());
  }

  /** The option that decides the binding in another way, if there is one. */
  private Optional<Setting> rival(Layout layout) {
    if (!layout.seats().isEmpty()) {
      return line.all().last(Option.RANKFILE, Option.MAP_BY);
    } else if (layout.binding() instanceof Binding.Pinned) {
      return Optional.empty();
    } else if (!(layout.binding() instanceof Binding.Implied)) {
      return line.all().last(Option.BIND_TO);
    }
    // A set of cores only limits the pinning, but a mapping to parts or cores implies a binding.
    Layout mapped =
        new Layout(
            layout.mapping(),
            layout.ranking(),
            layout.binding(),
            List.of(),
            layout.hwthreads(),
            layout.oversubscription(),
            List.of(),
            layout.universe());
    return mapped.binds()
        ? line.all().last(Option.MAP_BY, Option.PER_PACKAGE, Option.CPUS_PER_RANK, Option.THREADS)
        : Optional.empty();
  }

  /** Whether the rival is only a variable, and an option has set a pinning variable. */
  private boolean yields(Setting rival, Environment environment) {
    return rival.option() == Option.BIND_TO
        && line.implied().list().contains(rival)
        && Pinning.VARIABLES.stream().anyMatch(environment.chosen()::containsKey);
  }

  /** Keeps the rival's binding, and warns of the variables that ask for something else. */
  private Binding overridden(Environment environment, Binding binding, Setting rival)
      throws JobException {
    Map<String, String> variables = valid(environment);
    if (Pinning.of(variables).on() != (binding instanceof Binding.Unbound)) {
      variables.remove(Pinning.SWITCH);
    }
    for (String name : variables.keySet()) {
      ignore(name, rival.flag() + " decides the binding");
    }
    return binding;
  }

  /** The binding that a program's variables and {@code -binding} give together. */
  private Binding binding(Environment environment, Binding given) throws JobException {
    Map<String, String> variables = valid(environment);
    if (given instanceof Binding.Pinned option) {
      try {
        Pinning.of(option.variables());
      } catch (JobException e) {
        throw new JobException("cannot follow the binding: " + e.getMessage());
      }
      if (option.variables().containsKey(Pinning.LIST)) {
        variables.remove(Pinning.DOMAIN);
      }
      if (!option.variables().isEmpty()) {
        variables.remove(Pinning.SWITCH);
      }
      variables.putAll(option.variables());
    } else if (variables.isEmpty() && !byDefault) {
      return given;
    }
    if (!Pinning.of(variables).on()) {
      return new Binding.Unbound();
    }
    dropUnused(variables);
    if (Pinning.needsThreads(variables)) {
      String threads = value(environment, Pinning.THREADS);
      variables.put(Pinning.THREADS, threads == null ? "" : threads);
      if (Pinning.threads(variables) == 0) {
        tell("the domain omp is taken as auto, since " + Pinning.THREADS + " gives no number");
      }
    }
    if (line.all().has(Option.POOL) && Pinning.of(variables).takesWholeHost()) {
      // A job in a pool owns a core for each rank. With the whole host, no job could run beside it.
      variables.put(Pinning.DOMAIN, "core");
    }
    return new Binding.Pinned(variables);
  }

  /** Removes the variables that another one makes void. */
  private void dropUnused(Map<String, String> variables) {
    String domain = variables.get(Pinning.DOMAIN);
    if (domain != null) {
      drop(variables, Pinning.LIST, Pinning.DOMAIN + " overrides it");
      drop(variables, Pinning.OLD_LIST, Pinning.DOMAIN + " overrides it");
      if (domain.strip().startsWith("[")) {
        drop(variables, Pinning.ORDER, "the masks give the order");
      }
    } else if (variables.containsKey(Pinning.LIST) || variables.containsKey(Pinning.OLD_LIST)) {
      drop(variables, Pinning.ORDER, "it orders domains, and the job has a list of processors");
      if (variables.containsKey(Pinning.LIST)) {
        drop(variables, Pinning.OLD_LIST, Pinning.LIST + " overrides it");
      }
    }
  }

  private void drop(Map<String, String> variables, String name, String reason) {
    if (variables.remove(name) != null) {
      ignore(name, reason);
    }
  }

  /** A program's pinning variables. As in Intel MPI, a bad value is a warning and no error. */
  private Map<String, String> valid(Environment environment) {
    Map<String, String> variables = new LinkedHashMap<>();
    for (String name : Pinning.VARIABLES) {
      String value = value(environment, name);
      try {
        if (value != null) {
          Pinning.of(Map.of(name, value));
          variables.put(name, value);
        }
      } catch (JobException e) {
        ignore(name, "it" + e.failure().message().substring(name.length()));
      }
    }
    return variables;
  }

  /** The variables are the launcher's, so they hold even if {@code -genvnone} withholds them. */
  private static @Nullable String value(Environment environment, String name) {
    String value = environment.chosen().get(name);
    value = value == null ? environment.inherited().get(name) : value;
    value = value == null ? environment.withheld().get(name) : value;
    return value == null || value.isBlank() ? null : value;
  }

  private void ignore(String name, String reason) {
    tell(name + " is ignored: " + reason);
  }

  private void tell(String text) {
    if (told.add(text)) {
      warn.accept(text);
    }
  }

  private static HostEntry bound(HostEntry host, Binding binding) {
    return new HostEntry(
        host.name(), host.user(), host.slots(), host.maxSlots(), Optional.of(binding));
  }

  private static Layout with(Layout layout, Binding binding) {
    LayoutOptions options = LayoutOptions.of(layout);
    List<LayoutOptions.Program> programs = new ArrayList<>();
    for (LayoutOptions.Program program : options.programs()) {
      // A program keeps a binding of its own.
      Layout own = program.layout();
      boolean follows = own.binding().equals(layout.binding()) && own.binds() == layout.binds();
      programs.add(
          follows ? new LayoutOptions.Program(with(own, binding), program.ownSlots()) : program);
    }
    return new Layout(
        layout.mapping(),
        layout.ranking(),
        binding,
        layout.cpus(),
        layout.hwthreads(),
        layout.oversubscription(),
        layout.seats(),
        layout.universe(),
        programs.isEmpty() ? layout.options() : Optional.of(options.programs(programs)));
  }
}
