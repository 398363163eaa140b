package dev.convene.cli.options;

import dev.convene.runtime.job.JobException;
import dev.convene.runtime.plan.dialect.DialectRules;
import java.util.Locale;
import java.util.Optional;

/**
 * Whose meaning a command line has. {@link #OPENMPI} and {@link #HYDRA} are Convene's own readings
 * of two families of launchers. The others are exact: each follows one launcher.
 */
@SuppressWarnings("ImmutableEnumChecker")
public enum Dialect {
  OPENMPI(DialectRules.CONVENE),
  HYDRA(DialectRules.CONVENE),
  OPENMPI4(DialectRules.OPENMPI4),
  OPENMPI5(DialectRules.OPENMPI5),
  MPICH(DialectRules.MPICH),
  INTEL(DialectRules.INTEL);

  /** The variable that stands for {@code --dialect}. */
  public static final String VARIABLE = "CONVENE_DIALECT";

  /** How it differs from Convene's own rules. */
  public final DialectRules rules;

  Dialect(DialectRules rules) {
    this.rules = rules;
  }

  /** The dialect of this name, in any case. */
  public static Optional<Dialect> named(String name) {
    for (Dialect dialect : values()) {
      if (dialect.name().equalsIgnoreCase(name)) {
        return Optional.of(dialect);
      }
    }
    return name.equalsIgnoreCase("ompi") ? Optional.of(OPENMPI) : Optional.empty();
  }

  /** The dialect that the settings name. If they name none, a spelling of Hydra's selects it. */
  static Dialect of(Settings settings) throws JobException {
    Setting given = settings.last(Option.DIALECT).orElse(null);
    if (given != null) {
      return named(given.text())
          .orElseThrow(() -> given.needs("openmpi4, openmpi5, mpich, intel, openmpi or hydra"));
    }
    for (Setting setting : settings.list()) {
      if (setting.hydraOnly()) {
        return HYDRA;
      }
    }
    return OPENMPI;
  }

  /** Whether it follows one launcher, in that launcher's defaults too. */
  public boolean isExact() {
    return this != OPENMPI && this != HYDRA;
  }

  public boolean has(DialectRules.Trait trait) {
    return rules.has(trait);
  }

  /** Whether it is of Hydra's family, and not of Open MPI's. */
  public boolean isHydra() {
    return this == HYDRA || this == MPICH || this == INTEL;
  }

  /** Its name, as {@code --dialect} takes it. */
  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
