package classify

import (
	"strings"
	"testing"
)

func screen(text string) Input { return replay(24, 80, []byte(strings.ReplaceAll(text, "\n", "\r\n"))) }

// written imitates programs and devices. The labels are model-labelled.
var written = map[State][]string{
	AtPrompt: {
		"[root@web01 etc]# ", "(venv) ada@box:~/src$ ", "ada@Adas-MacBook ~ % ", "Adas-MacBook:src ada$ ", "sh-4.2$ ", "root@OpenWrt:/# ",
		"┌──(kali㉿kali)-[~]\n└─$ ", "generic_x86:/ $ ", "[root@esx1:~] ", "PS C:\\Program Files> ", "[srv1]: PS C:\\> ", "~/src ❯ ", "web1% ",
		"[nix-shell:~/src]$ ", "I have no name!@3f2a:/$ ", "irb(main):001:0> ", "[1] pry(main)> ", "iex(1)> ", "1> ", "In [12]: ", "julia> ", "ghci> ",
		"user=> ", "(lldb) ", "(Pdb) ", "127.0.0.1:6379> ", "rs0 [direct: primary] test> ", "SQL> ", "mysql> select\n    -> ", "D ", "* ", "?- ",
		"sftp> ", "smb: \\> ", "virsh # ", "ada@mx1> ", "[edit]\nada@mx1# ", "<HUAWEI>", "[~HUAWEI-GigabitEthernet0/0/1]", "[admin@MikroTik] /ip address> ",
		"FGT60E # ", "FGT60E (interface) # ", "admin@PA-220(active)> ", "*A:PE1>config>router# ", "(Aruba7010) [mynode] #", "* X440.3 # ",
		"(Cisco Controller) >", "leaf1(config-if-Et1)#", "Switch>", "ciscoasa/pri/act# ", "rommon 1 > ", "switch: ", "FS0:\\> ", "nsh> ", "(initramfs) ",
		"HP-2530-24G# ", "switch:admin> ", "sw1(config)#username ada password ", "ada@box ~> ", "pi@rpi:~ $ ", "root@:~ # ", "box:~ # ", "λ ", "uart:~$ ", "ZynqMP> ",
		"Hit any key to stop autoboot:  0\nU-Boot> ", "postgres=# ", "[ada@box ~]$ ", "scala> ", "esp32> ", "ada@vyos:~$ ", "(ArubaS) (config) #", "/home/ada # ",
		"> password:\n> ", "Router#show run | include password:", "OS10(conf-if-eth1/1/1)# ", "ada@box:~$ echo 'Continue? [y/N]", "sw1#\n*Mar  1 00:01:02.123: %LINK-3-UPDOWN: Interface Gi0/1, changed state to up\n",
		"Password:\nada@box:~$ ", "sw1(config)#enable secret ", "no newline hereada@box:~$ ", "\x1b[?1049hada@box:~$ ",
	},
	PasswordPrompt: {
		"Mot de passe : ", "[sudo] Mot de passe de ada : ", "Пароль: ", "[sudo] пароль для ada: ", "Nuova password: ", "Wachtwoord: ", "Hasło: ", "Lösenord: ",
		"암호: ", "Parola: ", "Mật khẩu: ", "Geben Sie ein neues Passwort ein: ", "Enter password: ", "(current) UNIX password: ", "Retype new password: ",
		"Verification code: ", "(ada@host) Password: ", "Enter PASSCODE:", "Enter Auth Token: ", "AWS Secret Access Key [None]: ", "Enter enable secret: ",
		"Enter passphrase for /dev/sda2: ", "Enter Import Password:", "Verifying - Enter PEM pass phrase:", "Password: *****", "Enter the 6-digit code: ",
		"Token (will be hidden): ", "doas (ada@box) password: ", "Enter current password for root (enter for none): ", "? Password › ", "请输入密码：",
		"What is your password? ", "Enter keystore password:  ", "Enter PKCS#11 PIN: ", "Password for ada@EXAMPLE.ORG: ", "new password> ",
		"\x1b[?25l◆  Enter your API key\n│  _\n└\n", "Enter your password (or press Enter to skip): ", "Password (again): ", "Login password: ", "Enter LDAP Password: ", "Old Password:", "Confirm password: ", "Bad passphrase, try again for id_rsa: ",
		"Sorry, try again.\n[sudo] password for ada: ", "Enter PIN for 'PIV Card': ", "Salasana: ", "Password: \nAgain: ", "\x1b[?25l✔ PIN: █\n", "Heslo: ", "Enter hidden value (input is hidden): ",
		"Please enter the new password: ", "Database password for user 'name': ", "Enter OTP: ", "user@host's password: ", "New password (minimum 8 characters): ", "Username: ada\nPassword: ",
	},
	Confirmation: {
		"Möchten Sie fortfahren? [J/n] ", "Souhaitez-vous continuer ? [O/n] ", "¿Desea continuar? [S/n] ", "Продолжить? [Д/н] ", ":: Proceed with installation? [Y/n] ",
		"Reboot the system ? [yes,no] (no) ", "Are you sure to continue?[Y/N]:", "Do you want to continue? (y/n)", "Reboot, yes? [y/N]:", "Ok to proceed? (y) ",
		"replace a.txt? [y]es, [n]o, [A]ll, [N]one, [r]ename: ", "Terminate batch job (Y/N)? ", "Press [Enter] to continue", "Proceed ([y]/n)? ",
		"[Y] Yes  [A] Yes to All  [N] No  [L] No to All  [?] Help (default is \"Y\"): ", "Are you sure? (Type 'yes' in capital letters): ",
		"Drücken Sie eine beliebige Taste . . . ", "Please press Enter to activate this console. ", "Store the password in the keyring? ", "Overwrite (y/n) [n]? ",
	},
	InputPrompt: {
		"login as: ", "Enter new hostname ", "Password hint: x\nRepeat: ", "Benutzername: ", "Destination filename [startup-config]? ", "Enter file in which to save the key (/home/ada/.ssh/id_rsa): ",
		"Command (m for help): ", "What is your name? ", "Password file: ", "Path to the token file: ", "Token name: ", "Password hint: ", "AWS Access Key ID [None]: ",
		"package name: (shop) ", "Name (ftp.example.org:ada): ", "Minimum password length: ", "Email for password recovery: ", "Enter a value: ",
		"Host (press Enter for localhost): ", "box login: [   12.345678] random: crng init done\n", "Secret name: ", "Generated password: ", "Your new password is: ", "Enter the name of the secret: ", "Length of password: ", "Username (not your password): ",
	},
	Pager: {
		"a\n  ---- More ----", "a\n---(more 45%)---", "a\n--More-- or (q)uit", "a\nlines 1-23 ", "a\n-- [Q quit|D dump|down]", "a\nPress any key to continue (Q to quit)",
		"a\nMore: <space>,  Quit: q or CTRL+Z, One line: <return> ", "a\nPress <SPACE> to continue or <Q> to quit:", "a\n-- More  --", "a\n\x1b[7m(END)\x1b[m",
	},
	Running: {
		"Password: \n", "Password changed.\n", "Checking password... ", "Your password will expire in 3 days", "Downloading 45%", "[=====>     ] ", "#####", "Total: 12 $",
		"<html>\n<body>", "[INFO] ", "Press Ctrl+C to quit\n", "Compiling shop v0.1.0", "Erasing flash...", "Continue? [y/N] y\n", "!!!!!!!!", "Build #12",
		"Password: hunter2", "Chassis S/N", "[  OK  ] Started Forward Password Requests.\n", "sw1#ping 192.0.2.1\n*Mar  1 00:01:02.123: %SYS-5-CONFIG_I: Configured\n",
		"ada@box:~$ echo press any key; sleep 9\n", "copied a ->", " 45%|████▌     | 45/100", "From: Ada <ada@example.org>", "<br>",
	},
	Fullscreen: {
		"\x1b[?1049hdb:\n  password: \x1b[23;1H-UU-:**-  F1  a.yml  All L2\x1b[2;13H", "\x1b[2J\x1b[1;1HStatus\x1b[5;3HCPU 4\x1b[9;3HFan 2\x1b[3;1H",
	},
}

func TestWrittenScreens(t *testing.T) {
	for want, texts := range written {
		for _, text := range texts {
			if got := Classify(screen(text)); !agrees(got.State, want) {
				t.Errorf("%q: got %s %q, want %s", text, got.State, got.Prompt, want)
			}
		}
	}
}
