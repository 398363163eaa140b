<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.convene</groupId>
    <artifactId>convene</artifactId>
    <version>${revision}</version>
  </parent>

  <artifactId>convene-interop</artifactId>
  <description>Tests of the built command against real MPIs, PMIx libraries and terminals.</description>

  <properties>
    <interop.skip>true</interop.skip>
    <maven.install.skip>true</maven.install.skip>
    <!-- An example is one file, in no package. -->
    <errorprone>-Xplugin:ErrorProne -Xep:DefaultPackage:OFF</errorprone>
  </properties>

  <dependencies>
    <dependency>
      <groupId>dev.convene</groupId>
      <artifactId>convene-mpi</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>dev.convene</groupId>
      <artifactId>convene-runtime</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>com.fasterxml.jackson.core</groupId>
      <artifactId>jackson-databind</artifactId>
      <scope>test</scope>
    </dependency>
    <!-- The tests of the trace report write logs, analyze them in this JVM, and drive Chromium. -->
    <dependency>
      <groupId>dev.convene</groupId>
      <artifactId>convene-trace</artifactId>
      <version>${project.version}</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.seleniumhq.selenium</groupId>
      <artifactId>selenium-remote-driver</artifactId>
      <version>4.53.0</version>
      <scope>test</scope>
      <exclusions>
        <!-- It downloads browsers and drivers; the tests use Debian's. -->
        <exclusion>
          <groupId>org.seleniumhq.selenium</groupId>
          <artifactId>selenium-manager</artifactId>
        </exclusion>
      </exclusions>
    </dependency>
  </dependencies>

  <build>
    <!-- So that the examples pass the same linters as the product. -->
    <sourceDirectory>../examples</sourceDirectory>
    <plugins>
      <plugin>
        <artifactId>maven-surefire-plugin</artifactId>
        <configuration>
          <!-- This JVM only starts processes and waits, so it leaves the cores to them. -->
          <argLine>-XX:TieredStopAtLevel=1 -XX:+UseSerialGC</argLine>
          <skipTests>${interop.skip}</skipTests>
          <systemPropertyVariables>
            <convene.checkout>${project.basedir}/..</convene.checkout>
          </systemPropertyVariables>
        </configuration>
      </plugin>
    </plugins>
  </build>

  <!-- These tests need the built command and its peers, so they run only under ./check or by name. -->
  <profiles>
    <profile>
      <id>lint</id>
      <properties>
        <interop.skip>false</interop.skip>
      </properties>
    </profile>
    <profile>
      <id>named</id>
      <activation>
        <property>
          <name>test</name>
        </property>
      </activation>
      <properties>
        <interop.skip>false</interop.skip>
      </properties>
    </profile>
  </profiles>
</project>
