<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.convene</groupId>
    <artifactId>convene</artifactId>
    <version>${revision}</version>
  </parent>

  <artifactId>convene-runtime</artifactId>
  <description>Places, starts, serves and ends jobs.</description>

  <properties>
    <api.absent>false</api.absent>
  </properties>

  <dependencies>
    <dependency>
      <groupId>dev.convene</groupId>
      <artifactId>convene-pmix</artifactId>
      <version>${project.version}</version>
    </dependency>
    <!-- Only for the log of a batch. Ranks and embedding programs run without it. -->
    <dependency>
      <groupId>com.fasterxml.jackson.core</groupId>
      <artifactId>jackson-core</artifactId>
      <optional>true</optional>
    </dependency>
    <dependency>
      <groupId>com.tngtech.archunit</groupId>
      <artifactId>archunit</artifactId>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-compiler-plugin</artifactId>
        <configuration>
          <compilerArgs combine.children="append">
            <arg>-h</arg>
            <arg>${project.build.directory}/headers</arg>
          </compilerArgs>
        </configuration>
      </plugin>
      <!-- The JNI library goes into the jar, beside the class that loads it. -->
      <plugin>
        <groupId>org.codehaus.mojo</groupId>
        <artifactId>exec-maven-plugin</artifactId>
        <version>3.5.0</version>
        <executions>
          <execution>
            <phase>process-classes</phase>
            <goals>
              <goal>exec</goal>
            </goals>
            <configuration>
              <executable>${project.basedir}/../scripts/jni-library</executable>
              <arguments>
                <argument>${project.build.directory}/headers</argument>
                <argument>${project.build.outputDirectory}/dev/convene/runtime/os</argument>
              </arguments>
              <environmentVariables>
                <JAVA_HOME>${java.home}</JAVA_HOME>
              </environmentVariables>
            </configuration>
          </execution>
        </executions>
      </plugin>
      <!-- The simulator, for the fuzzer. -->
      <plugin>
        <artifactId>maven-jar-plugin</artifactId>
        <executions>
          <execution>
            <goals>
              <goal>test-jar</goal>
            </goals>
            <configuration>
              <!-- Maven wants it even in a build that compiles no tests. -->
              <skip>false</skip>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>
</project>
